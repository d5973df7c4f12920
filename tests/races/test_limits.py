from collections import Counter

import pytest

from apps.gate.models import Action, State
from apps.journal.models import Entry
from tests.ai import MAIL
from tests.races.company import addresses, mails, outcome

SEND = "mail_send_message"


def queued_for(answers):
    pairs = zip(addresses(len(answers)), answers, strict=True)
    return [address for address, answer in pairs if outcome(answer) == "queued"]


@pytest.mark.parametrize("connections", [1, 2])
def test_100_parallel_sends_at_a_cap_of_10_give_10_mails_from_the_first_call_of_the_day(company, connections):
    ais = [company.connect(alone=True, cap=10) for _ in range(connections)]
    answers = company.race(ais, SEND, mails(100))
    assert Counter(map(outcome, answers)) == {"queued": 10, "cap_exceeded": 90}
    assert company.delivered() == queued_for(answers)


def test_100_parallel_sends_share_the_last_mail_of_a_cap(company):
    ai = company.connect(alone=True, cap=10)
    earlier = [f"early-{address}" for address in addresses(9)]
    company.send(ai, to=earlier)
    answers = company.race([ai], SEND, mails(100))
    assert Counter(map(outcome, answers)) == {"queued": 1, "cap_exceeded": 99}
    assert company.delivered() == queued_for(answers) + earlier


@pytest.mark.parametrize("key", [{"idempotency_key": "order-17"}, {}], ids=["one idempotency key", "no key"])
def test_20_parallel_identical_calls_give_one_action(company, key):
    answers = company.race([company.connect(alone=True)], SEND, [MAIL | key] * 20)
    [action] = company.rows(Action)
    assert {answer["action_id"] for answer in answers} == {action.id}
    assert sum(answer.get("repeat", False) for answer in answers) == 19
    assert company.delivered() == MAIL["to"]


def test_20_parallel_different_calls_with_one_idempotency_key_give_one_action(company):
    keyed = [mail | {"idempotency_key": "order-17"} for mail in mails(20)]
    answers = company.race([company.connect(alone=True)], SEND, keyed)
    assert Counter(map(outcome, answers)) == {"queued": 1, "idempotency_conflict": 19}
    assert company.delivered() == queued_for(answers)


def test_60_distinct_parallel_requests_leave_50_waiting(company):
    answers = company.race([company.connect(), company.connect()], SEND, mails(60))
    assert Counter(map(outcome, answers)) == {"pending_human_confirmation": 50, "too_many_pending": 10}
    assert [action.state for action in company.rows(Action)] == [State.PENDING] * 50
    assert company.delivered() == []


def test_120_calls_a_minute_holds_across_workers(company):
    answers = company.race([company.connect()], "mail_list_messages", [{}] * 150)
    assert Counter(map(outcome, answers)) == {"done": 120, "rate_limited": 30}
    assert len(company.rows(Entry, outcome="rate_limited")) == 1
    company.calls_to_journal = 121
