from datetime import timedelta

import pytest

from apps.gate.deciding import cancel, settle
from apps.jobs.kinds import Kind
from apps.jobs.models import Job
from apps.jobs.outcomes import Failed, Unknown
from apps.jobs.running import RETRY_DELAYS
from apps.jobs.tasks import sweep
from tests.cast import actor, run_jobs
from tests.gate.support import action_of, left


class Killed(BaseException):
    """The worker's process ends: no handler of ours runs."""


@pytest.fixture
def kill_worker(outside, broker):
    def kill_worker():
        outside.script = [Killed()]
        with pytest.raises(Killed):
            broker.deliver()

    return kill_worker


@pytest.fixture
def pass_time(clock, broker):
    def pass_time(delay):
        clock.shift(delay)
        sweep()
        broker.deliver()

    return pass_time


def test_a_dead_lease_gives_unknown_and_never_a_second_attempt(ai, start, outside, kill_worker, pass_time):
    answer = start()
    kill_worker()

    pass_time(Kind.lease - timedelta(seconds=1))
    assert Job.objects.get().state == "sending"
    pass_time(1)
    assert (ai.state(answer), action_of(answer).code) == ("unknown", "worker_lost")
    pass_time(3600)
    run_jobs()

    assert (outside.attempts, left(ai)) == (["subject0"], (9, 199))


def test_the_rest_of_a_dead_workers_batch_still_leaves(start, outside, kill_worker, pass_time):
    answer = start(units=3)
    kill_worker()

    pass_time(Kind.lease)

    assert sorted(outside.attempts) == ["subject0", "subject1", "subject2"]
    assert action_of(answer).work == {"unknown": 1, "done": 2}


@pytest.mark.parametrize(("error", "state", "units_left"), [(None, "done", 9), (Failed("refused"), "failed", 10)])
def test_a_late_worker_replaces_unknown_with_the_truth(ai, start, outside, broker, pass_time, error, state, units_left):
    seen = []

    def outlive_the_lease():
        pass_time(Kind.lease)
        seen.append(ai.state(answer))
        if error:
            raise error

    answer, outside.script = start(), [outlive_the_lease]
    broker.deliver()

    assert (seen, ai.state(answer), left(ai)[0], len(outside.attempts)) == (["unknown"], state, units_left, 1)


def test_a_late_worker_does_not_overrule_a_person(acme, ai, start, outside, broker, pass_time):
    def outlive_the_lease():
        pass_time(Kind.lease)
        settle(actor(acme.admin), answer["action_id"], Job.objects.get().id, happened=True)
        raise Failed("refused")

    answer, outside.script = start(), [outlive_the_lease]
    broker.deliver()

    assert (ai.state(answer), left(ai)) == ("done", (9, 199))


def test_a_dead_lease_is_retried_where_the_service_deduplicates(ai, start, outside, kill_worker, pass_time):
    outside.deduplicates = True
    answer = start()
    kill_worker()

    pass_time(Kind.lease)
    pass_time(RETRY_DELAYS[0])

    assert (outside.attempts, ai.state(answer), left(ai)) == (["subject0"] * 2, "done", (9, 199))


def test_a_late_worker_does_not_overwrite_a_newer_attempt(ai, start, outside, broker, pass_time):
    def outlive_the_lease():
        pass_time(Kind.lease)
        outside.script = [Killed()]
        with pytest.raises(Killed):
            pass_time(RETRY_DELAYS[0])
        raise Failed("refused")

    outside.deduplicates, outside.script = True, [outlive_the_lease]
    start()
    broker.deliver()

    assert Job.objects.values_list("state", "attempts").get() == ("sending", 2)


def test_doubt_that_outlasts_every_retry_stays_unknown(ai, start, outside, pass_time):
    outside.deduplicates, outside.script = True, [Unknown("timeout")] * 20
    answer = start()

    for _ in range(10):
        pass_time(max(RETRY_DELAYS))

    assert (len(outside.attempts), ai.state(answer), left(ai)) == (len(RETRY_DELAYS) + 1, "unknown", (9, 199))


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_work_that_may_have_happened_once_is_never_given_back(acme, ai, start, outside, broker, pass_time, ending):
    outside.deduplicates, outside.script = True, [Unknown("timeout"), Failed("refused")]
    answer = start()
    broker.deliver()

    if ending == "cancelled":
        cancel(actor(acme.admin), answer["action_id"])
    pass_time(RETRY_DELAYS[0])

    assert ai.state(answer) != "queued"
    assert left(ai) == (9, 199)
