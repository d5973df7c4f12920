from datetime import timedelta

import pytest

from apps.gate.deciding import approve, cancel, reject
from apps.gate.models import Action
from apps.gate.stopping import stop
from tests.ai import MAIL
from tests.cast import actor, connect, let_alone, run_jobs
from tests.gate.support import delivered, left, resume_as, send_on_screen

pytestmark = pytest.mark.usefixtures("clock")


def repeats(answer, first):
    return answer.get("repeat") is True and answer["action_id"] == first["action_id"]


def is_new(answer, first):
    return "repeat" not in answer and answer["action_id"] != first["action_id"]


def test_a_retry_with_the_same_key_acts_once_through_either_door(acme, ai):
    let_alone(acme, ai)
    first = ai.send(idempotency_key="k")
    run_jobs()

    again = ai.rest("mail_send_message", **MAIL, idempotency_key="k")
    run_jobs()

    assert repeats(again, first)
    assert (again["status"], again["result"]) == ("done", first["result"])
    assert (delivered(), left(ai)) == (MAIL["to"], (199, 199))


def test_a_key_lasts_24_hours(clock, ai):
    first = ai.send(idempotency_key="k")

    clock.shift(timedelta(hours=24, seconds=-1))
    assert repeats(ai.send(idempotency_key="k"), first)
    clock.shift(1)
    assert is_new(ai.send(idempotency_key="k", subject="Another"), first)


def test_the_same_key_with_other_arguments_or_another_operation_is_a_conflict(ai):
    ai.send(idempotency_key="k")

    assert ai.send(idempotency_key="k", text="Other")["code"] == "idempotency_conflict"
    assert ai.mcp("guardrails_stop", idempotency_key="k")["code"] == "idempotency_conflict"
    assert Action.objects.count() == 1


@pytest.mark.parametrize("key", [None, "k"])
def test_keys_and_repeats_are_per_connection(acme, ai, key):
    assert is_new(connect(acme).send(idempotency_key=key), ai.send(idempotency_key=key))


def test_a_new_key_makes_a_new_action_of_an_identical_request(ai):
    assert is_new(ai.send(idempotency_key="one"), ai.send(idempotency_key="two"))


def test_a_refusal_and_a_dry_run_use_no_key_up(acme, ai):
    let_alone(acme, ai, cap=0)
    assert ai.send(idempotency_key="k", subject="Refused")["code"] == "cap_exceeded"
    ai.send(idempotency_key="k", subject="Dry", dry_run=True)

    answer = ai.send(idempotency_key="k", ask_approval=True)

    assert (answer["status"], answer.get("repeat")) == ("pending_human_confirmation", None)


def test_a_retry_is_answered_even_when_the_first_call_used_up_the_cap(acme, ai):
    let_alone(acme, ai, cap=1)
    first = ai.send(idempotency_key="k")

    assert repeats(ai.send(idempotency_key="k"), first)


def test_a_form_sent_twice_acts_once_and_each_person_has_their_own_keys(acme, ai):
    for member in (acme.user, acme.user, acme.admin):
        send_on_screen(member, idempotency_key="k")
    run_jobs()

    assert delivered() == MAIL["to"] * 2


def test_with_no_key_an_identical_request_returns_the_action_for_as_long_as_it_waits(clock, ai):
    first = ai.send()

    clock.shift(timedelta(hours=71))
    again = ai.mcp("mail_send_message", **dict(reversed(MAIL.items())))
    assert again == first | {"repeat": True}
    clock.shift(timedelta(hours=1))
    assert is_new(ai.send(), first)


def test_with_no_key_an_identical_request_returns_the_action_that_is_held(clock, acme, ai):
    let_alone(acme, ai)
    first = ai.send()
    stop(actor(acme.admin), ai.id)
    resume_as(acme.admin, ai.id)
    clock.shift(timedelta(days=5))

    again = ai.send()

    assert repeats(again, first)
    assert again["state"] == "held"


def test_with_no_key_an_identical_request_returns_what_ran_in_the_last_ten_minutes(clock, acme, ai):
    first = ai.send()
    clock.shift(timedelta(hours=2))
    approve(actor(acme.admin), first["action_id"])
    run_jobs()

    clock.shift(599)
    assert repeats(ai.send(), first)
    clock.shift(1)
    assert is_new(ai.send(), first)


def test_cancelled_work_can_be_asked_for_again_but_not_under_its_key(acme, ai):
    let_alone(acme, ai)
    first = ai.send(idempotency_key="k")
    cancel(actor(acme.admin), first["action_id"])

    assert ai.send(idempotency_key="k")["code"] == "cancelled"
    assert is_new(ai.send(), first)


def test_an_identical_write_runs_again_unless_it_has_a_key(ai, declare):
    write = declare("mail", "write")

    for key in (None, None, "k", "k"):
        write.ask(ai, idempotency_key=key)

    assert len(write.ran) == 3


@pytest.mark.parametrize("retry", [{}, {"idempotency_key": "fresh"}, {"ask_approval": True}])
def test_for_24_hours_an_identical_request_returns_the_rejection_and_its_reason(clock, acme, ai, retry):
    first = ai.send()
    clock.shift(timedelta(hours=30))
    reject(actor(acme.developer), first["action_id"], "Wrong client, 100% sure")

    clock.shift(timedelta(hours=24, seconds=-1))
    again = ai.send(**retry)
    assert repeats(again, first)
    assert (again["code"], again["details"]) == ("rejected", {"reason": "Wrong client, 100% sure"})
    clock.shift(1)
    assert is_new(ai.send(**retry), first)


def test_a_rejection_binds_a_request_that_could_run_alone_but_not_a_corrected_one(acme, ai):
    let_alone(acme, ai)
    reject(actor(acme.admin), ai.send(ask_approval=True)["action_id"])

    assert ai.send()["code"] == "rejected"
    assert ai.send(text="Corrected")["status"] == "queued"


def test_a_rejected_write_is_not_run_by_asking_again(acme, ai, declare):
    write = declare("mail", "write")
    reject(actor(acme.admin), write.ask(ai, ask_approval=True)["action_id"])

    assert write.ask(ai)["code"] == "rejected"
