import pytest

from apps.accounts.members import change_member, remove_member
from apps.gate.access import visible_entries
from apps.gate.deciding import reject
from apps.gate.models import Action
from apps.gate.stopping import stop
from apps.grants.changing import change_settings, decline_request
from apps.grants.connections import create_with_key, revoke_connection, rotate_key
from apps.grants.models import GrantRequest, Policy
from apps.jobs.models import Job
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.journal.writing import lock, record
from tests.ai import MAIL
from tests.cast import actor, connect, let_alone, loosen
from tests.gate.support import entries, left, resume_as, tighten


def test_every_call_is_journaled_refusals_included(acme, ai):
    ai.rest("whoami")
    ai.send(dry_run=True)
    ai.send()
    ai.send()
    ai.send(to=[])
    ai.rest("mail_get_message", message_id="missing")
    stop(actor(acme.admin), ai.id)
    ai.send()
    revoke_connection(actor(acme.admin), ai.id)
    ai.rest("whoami")

    calls = entries(event="call")
    assert [(entry.door, entry.product, entry.operation, entry.outcome) for entry in calls] == [
        ("rest", "", "whoami", "done"),
        ("mcp", "mail", "mail_send_message", "dry_run"),
        ("mcp", "mail", "mail_send_message", "pending_human_confirmation"),
        ("mcp", "mail", "mail_send_message", "pending_human_confirmation"),
        ("mcp", "mail", "mail_send_message", "invalid_arguments"),
        ("rest", "mail", "mail_get_message", "not_found"),
        ("mcp", "mail", "mail_send_message", "stopped"),
        ("rest", "", "whoami", "unauthenticated"),
    ]
    assert {(entry.member_id, entry.connection_id) for entry in calls} == {(acme.developer.id, ai.id)}
    assert (calls[3].facts["repeat"], calls[6].facts["arguments"]) == (True, MAIL)


def test_every_change_of_rights_is_journaled_with_who_made_it(acme):
    admin, user = actor(acme.admin), actor(acme.user)

    connection, _, _ = create_with_key(user, "Mine", {"mail:send": True})
    decline_request(admin, GrantRequest.objects.get().id)
    loosen(acme.admin, {connection.id: {"mail:delete": True}})
    tighten(acme.developer, "mail", {"send.cap": 1})
    rotate_key(user, connection.id)
    stop(actor(acme.compliance), "mail")
    resume_as(acme.admin, "mail")
    revoke_connection(user, connection.id)
    change_member(admin, acme.user.id, "developer", [])
    remove_member(admin, acme.developer.id)

    assert [(entry.event, entry.member_id) for entry in entries()] == [
        ("connection_created", acme.user.id),
        ("grant_requested", acme.user.id),
        ("key_issued", acme.user.id),
        ("grant_declined", acme.admin.id),
        ("warning_accepted", acme.admin.id),
        ("tightened", acme.developer.id),
        ("key_rotated", acme.user.id),
        ("stopped", acme.compliance.id),
        ("resumed", acme.admin.id),
        ("connection_revoked", acme.user.id),
        ("member_changed", acme.admin.id),
        ("member_removed", acme.admin.id),
    ]
    assert [entry.event for entry in entries(product="mail")] == ["tightened", "stopped", "resumed"]
    (change,) = entries(event="tightened")[0].facts["changes"]
    assert change == {"target": "mail", "name": "send.cap", "before": 200, "after": 1}


def test_a_change_that_cannot_be_journaled_does_not_happen(acme, ai, monkeypatch):
    let_alone(acme, ai)

    with monkeypatch.context() as broken:
        broken.setattr("apps.journal.writing.details_digest", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            change_settings(actor(acme.admin), {"mail": {"send.cap": 1}})
        assert ai.send()["code"] == "unavailable"

    assert (Policy.of("mail").rule("send").cap, Action.objects.count(), Job.objects.count()) == (200, 0, 0)
    assert left(ai) == (200, 200)


def test_the_journal_is_written_only_under_its_own_companys_lock(acme, outsider):
    with pytest.raises(RuntimeError):
        record(Event.CALL, actor(acme.admin))
    with lock(outsider.company.id), pytest.raises(RuntimeError):
        record(Event.CALL, actor(acme.admin))


def test_names_addresses_and_text_stay_outside_the_chain(acme, ai):
    reject(actor(acme.admin), ai.send()["action_id"], "A private reason")

    chained = str(list(Entry.objects.values_list("data", "outcome", "operation")))
    outside = str(list(Entry.objects.values_list("details")))
    for personal in (*MAIL["to"], MAIL["subject"], MAIL["text"], "A private reason", "203.0.113.7", "Assistant"):
        assert personal in outside
        assert personal not in chained
    assert "@" not in chained


def test_admin_and_compliance_read_the_whole_journal_and_others_their_own(acme, ai):
    users = connect(acme, acme.user)
    ai.send()
    reject(actor(acme.admin), users.send()["action_id"])

    def seen(member):
        return [(entry.event, entry.connection_id) for entry in visible_entries(member).order_by("seq")]

    assert len(seen(acme.admin)) == len(seen(acme.compliance)) == Entry.objects.count()
    assert {connection for _, connection in seen(acme.developer)} == {ai.id}
    assert {connection for _, connection in seen(acme.user)} == {users.id}
    assert seen(acme.user)[-2:] == [("call", users.id), ("click", users.id)]
