from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from apps.accounts.members import change_member
from apps.gate import deciding
from apps.journal.checkpoints import latest_checkpoint
from apps.journal.models import Head
from apps.notices import summarising
from apps.notices.models import Cursor, Notice
from apps.notices.tasks import summarise
from tests.cast import actor, let_alone, run_jobs
from tests.gate.support import people, tighten
from tests.notices.support import readers


def paris(month, day, hour, minute=0):
    return datetime(2027, month, day, hour, minute, tzinfo=ZoneInfo("Europe/Paris")).astimezone(UTC)


def run_at(clock, moment):
    clock.move_to(moment)
    summarise()
    run_jobs()


def test_the_summary_tells_the_day_and_a_checkpoint_that_covers_it(ai, acme, clock, mailoutbox):
    admin = actor(acme.admin)
    deciding.approve(admin, ai.send(subject="Approved")["action_id"])
    deciding.reject(admin, ai.send(subject="Rejected")["action_id"])
    ai.send(subject="Waits")
    let_alone(acme, ai, cap=5)
    ai.send(to=people(3))
    assert ai.send(to=people(3))["repeat"]
    ai.send(to=people(4))
    run_jobs()
    last = Head.objects.get().seq
    clock.move_to(paris(1, 13, 1))
    tighten(acme.admin, "mail", {"send.cap": 1})
    run_at(clock, paris(1, 14, 14))
    (mail,) = mailoutbox
    assert mail.subject == "What your AI did at Acme on Tuesday 12 January 2027"
    assert (
        "Mail\n- Done alone: 1\n- Approved by a person: 1\n- Rejected by a person: 1\n- Refused by Gardefou: 1\n"
        "- Daily cap for “Send mails”: 3 used of 5\n- Waiting for a click now: 1\n- 1 expires within 24 hours.\n"
    ) in mail.body
    assert latest_checkpoint().seq >= last
    assert latest_checkpoint().as_text() in mail.body


def test_a_read_is_enough_for_one_mail_per_admin_in_the_morning(ai, acme, clock, mailoutbox):
    change_member(actor(acme.admin), acme.user.id, "admin", [])
    ai.mcp("whoami")
    run_at(clock, paris(1, 13, 6, 59))
    assert not mailoutbox
    for moment in (paris(1, 13, 7), paris(1, 13, 7), paris(1, 13, 18), paris(1, 14, 7)):
        run_at(clock, moment)
        assert readers(mailoutbox) == ["admin", "user"]


def test_a_day_on_which_only_people_acted_has_no_summary(ai, acme, clock, mailoutbox):
    tighten(acme.admin, ai.id, {"send.cap": 1})
    run_at(clock, paris(1, 13, 7))
    assert not mailoutbox
    assert summarising.companies_due() == []


def test_days_missed_while_the_server_was_down_are_caught_up(ai, clock, mailoutbox):
    ai.mcp("whoami")
    clock.move_to(paris(1, 13, 2))
    ai.mcp("whoami")
    run_at(clock, paris(1, 18, 15))
    assert [mail.subject[-15:] for mail in mailoutbox] == ["12 January 2027", "13 January 2027"]


def test_a_run_that_another_overtakes_adds_nothing(ai, acme, clock, mailoutbox, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        summarise()
        return summarising.figures_of(*arguments)

    ai.mcp("whoami")
    clock.move_to(paris(1, 13, 7))
    monkeypatch.setattr(summarising, "figures_of", overtaken)
    assert not summarising.summarise_next_day(acme.company.id)
    assert Notice.objects.filter(topic="summary").count() == 1


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 28, 23), (10, 31, 25)])
def test_a_day_on_which_the_clocks_change_is_counted_whole(ai, clock, month, day, hours):
    start, minute = paris(month, day, 0), timedelta(minutes=1)
    end = start + timedelta(hours=hours)
    Cursor.objects.update(summarised=(start - timedelta(days=1, hours=12)).date())
    for moment in (start - minute, start, end - minute, end):
        clock.move_to(moment)
        ai.send(to=[])
    summaries = Notice.objects.filter(topic="summary").order_by("day")
    run_at(clock, end + timedelta(hours=7) - minute)
    assert summaries.count() == 1
    run_at(clock, end + timedelta(hours=7))
    assert [each.figures["products"]["mail"]["refused"] for each in summaries] == [1, 2]
