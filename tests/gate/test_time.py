"""The two days a year on which Paris changes its clocks, from end to end."""

from datetime import UTC, datetime, timedelta

import pytest

from apps.gate.deciding import approve
from apps.jobs.outcomes import Failed
from apps.mail.sending import SendMail
from tests.ai import MAIL
from tests.cast import actor, let_alone, run_jobs, signed_in
from tests.gate.support import action_of, delivered, left, people

SECOND = timedelta(seconds=1)

pytestmark = pytest.mark.parametrize(
    ("begins", "hours", "resets_at"),
    [
        pytest.param(datetime(2027, 3, 27, 23, tzinfo=UTC), 23, "2027-03-29T00:00:00+02:00", id="23-hour day"),
        pytest.param(datetime(2027, 10, 30, 22, tzinfo=UTC), 25, "2027-11-01T00:00:00+01:00", id="25-hour day"),
    ],
)


@pytest.fixture
def midnight(clock, acme, ai, begins, hours, resets_at):
    """When the day ends. It has just begun, with a cap of five."""
    clock.move_to(begins)
    let_alone(acme, ai, cap=5)
    assert datetime.fromisoformat(resets_at) == begins + timedelta(hours=hours)
    return begins + timedelta(hours=hours)


def test_a_cap_holds_all_day_says_truly_when_it_resets_and_resets_then(clock, ai, begins, hours, midnight, resets_at):
    ai.send(to=people(5))

    for moment in [*(begins + timedelta(hours=hour) for hour in range(hours)), midnight - SECOND]:
        clock.move_to(moment)
        response = ai.rest_response("mail_send_message", **MAIL)
        assert (response.status_code, response.json()["details"]["resets_at"]) == (429, resets_at)
        assert moment + int(response["Retry-After"]) * SECOND == midnight
    assert datetime.fromisoformat(ai.mcp("whoami")["result"]["resets_at"]) == midnight

    clock.move_to(midnight)
    assert ai.send(to=people(5, "next"))["status"] == "queued"
    assert ai.send()["code"] == "cap_exceeded"


def test_mail_that_fails_just_after_midnight_frees_nothing_of_the_new_day(clock, ai, midnight, monkeypatch):
    def refuse(self, work):
        if work[0].to.startswith("late"):
            raise Failed("refused")

    monkeypatch.setattr(SendMail, "act", refuse)
    clock.move_to(midnight - SECOND)
    late = ai.send(to=people(3, "late"))
    clock.move_to(midnight)
    ai.send(to=people(5))

    run_jobs()

    assert (ai.state(late), left(ai)) == ("failed", (0, 195))
    assert ai.send()["code"] == "cap_exceeded"


def test_the_card_runs_nothing_after_72_real_hours_though_no_job_marked_it(clock, acme, ai, begins, midnight):
    in_time, too_late = (ai.send(to=[to], ask_approval=True) for to in people(2))
    clock.move_to(begins + timedelta(hours=72) - SECOND)
    approve(actor(acme.admin), in_time["action_id"])
    clock.shift(SECOND)

    page = signed_in(acme.admin).post(too_late["approval_url"], {"decision": "approve"}, follow=True)
    run_jobs()

    assert "this action is now “Expired”" in page.text
    assert (action_of(too_late).state, ai.state(too_late), delivered()) == ("pending", "expired", people(1))
