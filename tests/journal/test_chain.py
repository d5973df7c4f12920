import hashlib
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import rfc8785
from django.db import transaction

from apps.journal.chain import Link
from apps.journal.events import Event
from apps.journal.models import Entry, Head
from apps.journal.verifying import first_break
from apps.journal.writing import lock, record
from apps.tenancy.scoping import within
from tests.cast import actor
from tests.gate.support import entries

pytestmark = pytest.mark.usefixtures("unguarded")

AWKWARD = 'é "quoted" \\ / \n\t\x1f\x7f \u2028 😀'


def write(member, count=1, **fields):
    with lock(member.company_id):
        for _ in range(count):
            record(Event.CALL, actor(member), **{"data": {"units": 1}, "details": {"to": "a@example.com"}} | fields)


@pytest.fixture
def chain(acme):
    write(acme.admin, 4)
    assert first_break(acme.company.id) is None
    return acme.company.id


def test_anyone_can_recompute_the_chain_with_rfc_8785_and_sha_256(clock, acme):
    data = {"z": [1, 1.5, 1e21, None, True], "\ufb33": AWKWARD, "😀": {"b": 1, "a": 2}}
    write(
        acme.admin, operation=AWKWARD, product="mail", outcome="done", action_id="act", connection_id="con", data=data
    )
    write(acme.user, data=None)

    previous = "0" * 64
    for entry in entries():
        fields = {name: getattr(entry, name) for name in ("seq", "event", "door", "product", "operation", "outcome")}
        fields |= {name: getattr(entry, f"{name}_id") for name in ("company", "member", "connection", "action")}
        fields |= {
            "at": "2027-01-12T11:00:00.000000Z",
            "data": json.loads(entry.data),
            "details_digest": hashlib.sha256((entry.salt + entry.details).encode()).hexdigest(),
            "previous": previous,
        }
        previous = hashlib.sha256(rfc8785.dumps(fields)).hexdigest()
        assert entry.hash == previous
    assert Head.objects.values_list("seq", "hash").get() == (2, previous)


def test_each_company_has_a_chain_of_its_own(acme, outsider, chain):
    assert first_break(outsider.company.id) is None
    write(outsider.admin)
    Entry.objects.filter(seq=1).update(outcome="forged")

    assert (first_break(chain), first_break(outsider.company.id)) == (1, None)
    with within(outsider.company.id):
        assert [entry.seq for entry in entries()] == [1]


def test_an_entry_is_never_saved_again_or_deleted(chain):
    for change in (entries()[0].save, entries()[0].delete):
        with pytest.raises(TypeError):
            change()


def test_the_chain_still_verifies_and_grows_once_personal_details_are_erased(acme, chain):
    Entry.objects.filter(seq__in=[2, 4]).update(salt="", details="")
    write(acme.admin)

    assert first_break(chain) is None
    assert entries(seq=2)[0].facts == {"units": 1}


def test_equal_details_have_different_digests(chain):
    assert len({entry.details for entry in entries()}) == 1
    assert len({entry.details_digest for entry in entries()}) == 4


FORGERIES = {
    "at": datetime(2020, 1, 1, tzinfo=UTC),
    "data": '{"units":2}',
    "details": '{"to":"b@example.com"}',
    "member_id": None,
    "seq": 9,
    "kind": "rights",
} | dict.fromkeys(
    [
        "event",
        "door",
        "connection_id",
        "action_id",
        "product",
        "operation",
        "outcome",
        "details_digest",
        "hash",
        "salt",
    ],
    "forged",
)


@pytest.mark.parametrize("column", FORGERIES)
def test_a_change_to_any_column_is_found(chain, column):
    Entry.objects.filter(seq=2).update(**{column: FORGERIES[column]})

    assert first_break(chain) == 2


@pytest.mark.parametrize("removed", [[1], [3], [4], [3, 4], [1, 2, 3, 4]])
def test_a_removed_entry_is_found(chain, removed):
    Entry.objects.filter(seq__in=removed).delete()

    assert first_break(chain) == removed[0]


def test_swapped_entries_are_found(chain):
    for before, after in [(2, 9), (3, 2), (9, 3)]:
        Entry.objects.filter(seq=before).update(seq=after)

    assert first_break(chain) == 2


@pytest.mark.parametrize(("seq", "found_at"), [(2, 3), (4, 4)])
def test_an_entry_rewritten_with_a_fresh_hash_is_found_by_what_follows(chain, seq, found_at):
    row = Entry.objects.filter(seq=seq)
    forged = Link(*row.values_list(*Link._fields).get())._replace(outcome="forged")
    row.update(outcome="forged", hash=forged.hash(entries(seq=seq - 1)[0].hash))

    assert first_break(chain) == found_at


def test_an_entry_added_behind_the_heads_back_is_found(chain):
    Entry.objects.bulk_create([Entry(**Entry.objects.filter(seq=4).values().get() | {"seq": 5})])

    assert first_break(chain) == 5


def test_a_head_moved_back_or_removed_does_not_hide_what_follows_it(chain):
    Head.objects.update(seq=2, hash=entries(seq=2)[0].hash)
    assert first_break(chain) == 3

    Head.objects.all().delete()
    assert first_break(chain) == 1


def undone(savepoint, member):
    with suppress(ZeroDivisionError), savepoint:
        record(Event.CALL, actor(member), outcome="undone")
        raise ZeroDivisionError


def test_an_undone_savepoint_leaves_no_gap(acme, chain):
    with lock(chain):
        undone(lock(chain), acme.admin)
        write(acme.admin, outcome="kept")

    assert (entries()[-1].seq, entries()[-1].outcome, first_break(chain)) == (5, "kept", None)


def test_a_savepoint_that_the_lock_does_not_know_of_cannot_break_the_chain(acme, chain):
    with lock(chain):
        undone(transaction.atomic(), acme.admin)
        with pytest.raises(RuntimeError):
            write(acme.admin)

    assert (len(entries()), first_break(chain)) == (4, None)
