from datetime import timedelta

import pytest

from apps.gate.deciding import cancel, settle
from apps.gate.stopping import stop
from apps.jobs.models import Job
from apps.jobs.outcomes import Failed, Retry, Unknown
from apps.jobs.running import RETRY_DELAYS
from apps.jobs.tasks import sweep
from tests.cast import actor, run_jobs
from tests.gate.support import action_of, entries, left, refused, resume_as


def test_a_retry_waits_for_its_time_then_leaves(clock, ai, start, outside, broker):
    answer = start()
    outside.script = [Retry("greylisted")]
    broker.deliver()

    clock.shift(RETRY_DELAYS[0] - timedelta(seconds=1))
    run_jobs()
    assert (len(outside.attempts), ai.state(answer)) == (1, "queued")
    clock.shift(1)
    sweep()
    broker.deliver()

    assert (len(outside.attempts), ai.state(answer), action_of(answer).code) == (2, "done", "")
    assert left(ai) == (9, 199)


def test_retries_end_in_a_failure_that_gives_the_unit_back_once(clock, ai, start, outside, broker):
    start(label="sent")
    broker.deliver()
    outside.attempts.clear()
    answer = start()
    outside.script = [Retry("greylisted", "451 Later")] * 20

    for _ in range(10):
        broker.deliver()
        clock.shift(max(RETRY_DELAYS))
        sweep()

    assert (len(outside.attempts), ai.state(answer), left(ai)) == (len(RETRY_DELAYS) + 1, "failed", (9, 199))
    assert [entry.facts["detail"] for entry in entries(outcome="failed")] == ["451 Later"]


def test_only_the_part_of_a_batch_that_provably_failed_is_given_back(ai, start, outside, broker):
    answer = start(units=3)
    outside.script = [None, Failed("no_such_user"), Unknown("timeout")]

    broker.deliver()

    progress = ai.mcp("mail_get_pending_action", action_id=answer["action_id"])["result"]
    assert (progress["state"], progress["work"]) == ("unknown", {"done": 1, "failed": 1, "unknown": 1})
    assert left(ai) == (8, 198)


@pytest.mark.parametrize(("objection", "code"), [(Failed("opposed"), "opposed"), (KeyError(), "server_error")])
def test_work_that_fails_its_last_check_never_leaves(ai, start, outside, broker, objection, code):
    answer = start()
    outside.objection = objection

    broker.deliver()

    assert (outside.attempts, ai.state(answer), action_of(answer).code, left(ai)) == ([], "failed", code, (10, 200))


@pytest.mark.parametrize("error", [Unknown("timeout"), KeyError()], ids=["doubt", "bug"])
def test_a_doubtful_attempt_is_unknown_and_not_even_an_identical_request_repeats_it(
    clock, ai, start, outside, broker, error
):
    answer = start()
    outside.script = [error]
    broker.deliver()
    assert left(ai) == (9, 199)

    clock.shift(timedelta(days=30))
    again = start()
    sweep()
    broker.deliver()

    assert (again["action_id"], again["state"], again["repeat"]) == (answer["action_id"], "unknown", True)
    assert outside.attempts == ["subject0"]


@pytest.mark.parametrize(("happened", "state"), [(True, "done"), (False, "failed")])
def test_a_person_settles_an_unknown_outcome_once_and_their_word_frees_no_unit(
    acme, ai, start, outside, broker, happened, state
):
    answer = start()
    outside.script = [Unknown("timeout")]
    broker.deliver()
    ids = answer["action_id"], Job.objects.get().id

    with refused("forbidden"):
        settle(actor(acme.compliance), *ids, happened)
    settle(actor(acme.developer), *ids, happened)
    with refused("conflict"):
        settle(actor(acme.developer), *ids, not happened)
    run_jobs()

    assert (ai.state(answer), left(ai), len(outside.attempts)) == (state, (9, 199), 1)


def test_a_stop_names_what_is_in_flight_and_holds_the_rest(acme, start, outside, broker):
    answer, flying = start(units=3), []
    outside.script = [None, lambda: flying.extend(stop(actor(acme.admin), "company"))]

    broker.deliver()

    assert [job.subject_id for job in flying] == ["subject1"]
    assert entries(event="stopped")[0].facts["in_flight"] == [flying[0].id]
    assert (outside.attempts, action_of(answer).work) == (["subject0", "subject1"], {"done": 2, "held": 1})


def test_what_was_in_flight_at_a_stop_holds_instead_of_being_retried(acme, ai, start, outside, broker):
    def stopped_meanwhile():
        stop(actor(acme.admin), ai.id)
        raise Retry("greylisted")

    answer, outside.script = start(), [stopped_meanwhile]
    broker.deliver()

    assert ai.state(answer) == "held"


def test_a_stop_holds_a_retry_whose_action_is_already_partly_held(acme, ai, start, outside, broker):
    def stopped_and_resumed_meanwhile():
        stop(actor(acme.admin), ai.id)
        resume_as(acme.admin, ai.id)
        raise Retry("greylisted")

    answer, outside.script = start(units=2), [stopped_and_resumed_meanwhile]
    broker.deliver()
    assert action_of(answer).work == {"held": 1, "queued": 1}

    stop(actor(acme.admin), ai.id)

    assert action_of(answer).work == {"held": 2}


def test_cancelling_spares_what_is_in_flight(acme, ai, start, outside, broker):
    def cancel_twice():
        cancel(actor(acme.admin), answer["action_id"])
        with refused("conflict"):
            cancel(actor(acme.admin), answer["action_id"])

    answer, outside.script = start(units=3), [cancel_twice]
    broker.deliver()

    assert (action_of(answer).work, left(ai)) == ({"done": 1, "cancelled": 2}, (9, 199))
