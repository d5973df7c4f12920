import pytest
from django.utils import timezone

from apps.grants import keys
from apps.grants.connections import create_with_key, revoke_connection, rotate_key
from apps.grants.models import Connection
from apps.journal.models import Entry
from tests.ai import Ai
from tests.cast import actor, loosen
from tests.gate.support import entries, refused


def test_a_key_is_stored_nowhere_and_only_its_public_id_is_shown(ai):
    stored = str([list(rows.values()) for rows in (Connection.objects, Connection.history, Entry.objects)])

    assert ai.key.startswith(Connection.objects.get().key_id + "_")
    assert ai.key.rpartition("_")[2][:16] not in stored


def test_a_typo_fails_the_checksum_and_a_well_formed_stranger_opens_nothing(ai):
    typo = ai.key[:20] + ("1" if ai.key[20] == "0" else "0") + ai.key[21:]

    assert (keys.is_key(ai.key), keys.is_key(typo)) == (True, False)
    assert Ai(ai.id, keys.new_key()).rest("whoami")["code"] == "unauthenticated"


def test_rotation_ends_the_old_key_at_once_and_keeps_scopes_and_pending_actions(acme, ai):
    pending = ai.send()

    rotated = Ai(ai.id, rotate_key(actor(acme.developer), ai.id))

    assert ai.rest("whoami")["code"] == "unauthenticated"
    assert rotated.send()["action_id"] == pending["action_id"]


@pytest.mark.parametrize(("role", "code"), [("admin", "forbidden"), ("compliance", "forbidden"), ("user", "not_found")])
def test_nobody_gets_a_key_that_acts_in_anothers_name(acme, ai, role, code):
    with refused(code):
        rotate_key(actor(acme.member(role)), ai.id)


def test_a_revoked_connection_is_never_brought_back(acme, ai):
    revoke_connection(actor(acme.developer), ai.id)
    revoke_connection(actor(acme.admin), ai.id)

    with refused("forbidden"):
        rotate_key(actor(acme.developer), ai.id)
    with refused("conflict"):
        loosen(acme.admin, {ai.id: {"send.cap": 300}})
    assert ai.rest("whoami")["code"] == ai.send()["code"] == "unauthenticated"
    assert len(entries(event="connection_revoked")) == 1


def test_a_connection_needs_a_name_and_an_expiry_in_the_future(acme):
    for name, expires_at in [(" ", None), ("x" * 81, None), ("Past", timezone.now())]:
        with refused("invalid_arguments"):
            create_with_key(actor(acme.user), name, {}, expires_at)

    assert not Connection.objects.exists()


def test_last_use_is_kept_to_the_minute(clock, ai):
    assert Connection.objects.get().last_used_at is None

    for _ in range(2):
        ai.mcp("whoami")
        assert Connection.objects.get().last_used_at == timezone.now()
        clock.shift(60)
