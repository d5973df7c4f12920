from datetime import UTC, datetime

import pytest

from apps.gate.models import Action, Counter
from apps.gate.stopping import stop
from apps.gate.tasks import forget_counters
from tests.cast import actor, connect, let_alone
from tests.gate.support import entries, left, set_company

pytestmark = pytest.mark.usefixtures("clock")


def outcomes(ai, count, name="mail_list_messages"):
    return [answer.get("code", answer["status"]) for answer in (ai.mcp(name) for _ in range(count))]


def test_a_connection_makes_120_calls_a_minute(ai):
    assert outcomes(ai, 121) == ["done"] * 120 + ["rate_limited"]


def test_a_company_starts_the_day_with_3000_calls(ai):
    assert ai.mcp("whoami")["result"]["calls_left_today"] == 3000
    outcomes(ai, 2)
    assert ai.mcp("whoami")["result"]["calls_left_today"] == 2998


def test_the_operator_sets_both_limits_for_the_instance_or_for_one_company(acme, ai, settings):
    def limits():
        identity = ai.mcp("whoami")["result"]
        return identity["calls_per_minute"], identity["calls_left_today"]

    settings.CALLS_PER_MINUTE, settings.CALLS_PER_DAY = 7, 70
    assert limits() == (7, 70)
    set_company(acme, calls_per_minute=9, calls_per_day=90)
    assert limits() == (9, 90)


def test_the_minute_slides_and_a_refusal_says_when_to_call_again(clock, acme, ai):
    set_company(acme, calls_per_minute=2)
    clock.shift(30)
    outcomes(ai, 1)
    clock.shift(20)
    outcomes(ai, 1)

    clock.shift(20)
    assert ai.mcp("whoami")["details"] == {"limit": 2, "per": "minute", "retry_after": 20}
    clock.shift(19)
    assert outcomes(ai, 1) == ["rate_limited"]
    clock.shift(1)
    assert outcomes(ai, 2) == ["done", "rate_limited"]


def test_the_minute_is_per_connection_and_shared_by_both_doors(acme, ai):
    other = connect(acme)
    set_company(acme, calls_per_minute=1)

    assert ai.rest("whoami")["status"] == "done"
    assert (outcomes(ai, 1), outcomes(other, 1)) == (["rate_limited"], ["done"])


def test_the_day_is_shared_by_a_companys_connections_until_its_midnight(clock, acme, ai, outsider):
    other = connect(acme, acme.user)
    set_company(acme, calls_per_day=3)
    outcomes(connect(outsider), 3)

    assert outcomes(ai, 2) + outcomes(other, 2) == ["done"] * 3 + ["rate_limited"]
    details = ai.send()["details"]
    assert details == {"limit": 3, "per": "day", "resets_at": "2027-01-13T00:00:00+01:00", "retry_after": 12 * 3600}
    clock.move_to(datetime(2027, 1, 12, 23, tzinfo=UTC))
    assert outcomes(ai, 1) == ["done"]


@pytest.mark.parametrize("name", ["whoami", "mail_get_pending_action", "guardrails_tighten", "guardrails_stop"])
def test_following_whoami_tightening_and_stopping_count_only_per_minute(acme, ai, name):
    set_company(acme, calls_per_minute=2, calls_per_day=1)
    arguments = {
        "mail_get_pending_action": {"action_id": ai.send()["action_id"]},
        "guardrails_tighten": {"target": "mail", "effect": "send", "cap": 1},
    }.get(name, {})

    assert ai.mcp(name, **arguments)["status"] == "done"
    assert ai.mcp(name, **arguments)["details"]["per"] == "minute"


def test_a_call_over_the_rate_does_nothing_and_reads_nothing(clock, acme, ai):
    let_alone(acme, ai)
    set_company(acme, calls_per_minute=1)
    outcomes(ai, 1)

    assert ai.send()["code"] == "rate_limited"
    assert "result" not in ai.mcp("mail_list_messages")
    clock.shift(60)
    assert (Action.objects.count(), left(ai)) == (0, (200, 200))


def test_refused_calls_count_too(acme, ai):
    set_company(acme, calls_per_minute=2)

    assert outcomes(ai, 3, "mail_send_message") == ["invalid_arguments"] * 2 + ["rate_limited"]


def test_a_stopped_connection_is_told_so_at_any_rate_and_uses_none_of_the_day(acme, ai):
    other = connect(acme)
    set_company(acme, calls_per_minute=2, calls_per_day=1)
    stop(actor(acme.admin), ai.id)

    assert outcomes(ai, 4) == ["stopped"] * 4
    assert outcomes(other, 1) == ["done"]


@pytest.mark.parametrize("limit", ["calls_per_minute", "calls_per_day"])
def test_a_flood_of_rate_refusals_is_journaled_once_a_minute(clock, acme, ai, limit):
    set_company(acme, **{limit: 0})

    outcomes(ai, 5)
    clock.shift(59)
    outcomes(ai, 5)
    assert len(entries(outcome="rate_limited")) == 1
    clock.shift(1)
    outcomes(ai, 5)
    assert len(entries(outcome="rate_limited")) == 2


def test_one_connections_flood_does_not_hide_anothers(acme, ai):
    other = connect(acme)
    set_company(acme, calls_per_minute=0)

    outcomes(ai, 2)
    outcomes(other, 2)

    assert [entry.connection_id for entry in entries(outcome="rate_limited")] == [ai.id, other.id]


def test_forgetting_old_seconds_changes_no_count_that_still_binds(clock, acme, ai):
    let_alone(acme, ai)
    set_company(acme, calls_per_minute=1)
    ai.send()
    clock.shift(600)
    outcomes(ai, 1)
    clock.shift(59)
    before = Counter.objects.count()

    forget_counters()

    assert Counter.objects.count() == before - 1
    assert outcomes(ai, 1) == ["rate_limited"]
    clock.shift(1)
    assert left(ai) == (199, 199)
