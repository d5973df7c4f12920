from datetime import UTC, date, datetime

import pytest
from django.conf import settings

from apps.journal.checkpoints import Checkpoint, latest_checkpoint, signer
from apps.journal.events import Event
from apps.journal.models import Entry, Head
from apps.journal.period import Period
from apps.journal.sealing import report_break
from apps.journal.signing import Statement
from apps.journal.tasks import sign_checkpoints
from apps.journal.verifying import first_break
from tests.gate.support import entries
from tests.journal.test_chain import write


@pytest.fixture
def signed(acme, unguarded):
    """Six entries, of which a checkpoint covers four."""
    write(acme.admin, 4)
    sign_checkpoints()
    write(acme.admin, 2)
    return acme.company.id


def breaks():
    return [entry.facts["seq"] for entry in entries(event=Event.CHAIN_BROKEN)]


def test_each_hour_a_head_that_moved_is_signed(acme, outsider, django_assert_num_queries):
    write(acme.admin, 2)
    sign_checkpoints()
    with django_assert_num_queries(1):
        sign_checkpoints()

    kept = Statement.parse(latest_checkpoint().as_text())
    assert (kept.seq, kept.hash, kept.is_signed_by(signer().public_key)) == (2, entries()[-1].hash, True)
    assert settings.CELERY_BEAT_SCHEDULE[sign_checkpoints.name]["schedule"] == 3600


def test_a_break_is_journaled_once_and_never_signed_over_until_it_is_repaired(acme, outsider, signed):
    Entry.objects.filter(seq=5).update(outcome="forged")
    for _ in range(3):
        write(outsider.admin)
        sign_checkpoints()
    assert (breaks(), latest_checkpoint().seq) == ([5], 4)

    Entry.objects.filter(seq=5).update(outcome="")
    sign_checkpoints()
    assert (breaks(), latest_checkpoint().seq) == ([5], 7)


def test_only_what_is_new_is_verified_until_a_full_check_finds_an_older_break(acme, signed):
    Entry.objects.filter(seq=2).update(outcome="forged")
    sign_checkpoints()
    assert (breaks(), latest_checkpoint().seq) == ([], 6)

    report_break(signed, first_break(signed))
    sign_checkpoints()
    assert (breaks(), latest_checkpoint().seq) == ([2], 6)


def test_a_tail_cut_along_with_the_head_is_found_by_the_checkpoint_even_once_it_has_grown_again(acme, signed):
    Entry.objects.filter(seq__gt=2).delete()
    Head.objects.update(seq=2, hash=entries()[-1].hash)
    assert first_break(signed) == 3

    for _ in range(3):
        sign_checkpoints()
        write(acme.admin, details=None)

    assert (breaks(), first_break(signed), Checkpoint.objects.count()) == ([3], 4, 1)


def test_a_checkpoint_that_the_key_did_not_sign_is_a_break(signed):
    Checkpoint.objects.update(seq=5, hash=entries(seq=5)[0].hash)
    sign_checkpoints()

    assert breaks() == [5]


def test_a_head_moved_back_is_logged_since_nothing_can_be_journaled(signed, caplog):
    Head.objects.update(seq=5, hash=entries(seq=5)[0].hash)
    sign_checkpoints()

    assert ("head was moved back" in caplog.text, latest_checkpoint().seq) == (True, 4)


def test_a_period_runs_from_midnight_to_midnight_in_the_companys_time_zone(clock, acme):
    assert Period(date.min, date.max).seqs() == (1, 0)
    for day, hour in [(11, 22), (11, 23), (12, 22), (12, 23), (20, 0)]:
        clock.move_to(datetime(2027, 1, day, hour, tzinfo=UTC))
        write(acme.admin)
    twelfth, fifteenth = date(2027, 1, 12), date(2027, 1, 15)

    periods = [Period(), Period(twelfth, twelfth), Period(twelfth), Period(None, twelfth), Period(fifteenth, fifteenth)]
    assert [period.seqs() for period in periods] == [(1, 5), (2, 3), (2, 5), (1, 3), (5, 4)]
