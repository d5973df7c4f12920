import pytest
from django.conf import settings

from apps.gate.deciding import release
from apps.gate.tasks import expire_actions, forget_counters
from apps.jobs.models import Job
from apps.jobs.queue import WAKE_UP_LOST_AFTER, enqueue
from apps.jobs.tasks import sweep
from apps.journal.writing import lock
from tests.cast import actor
from tests.gate.support import tighten


def test_a_commit_wakes_a_worker_with_ids_only_and_it_acts_outside_any_transaction(acme, ai, start, outside, broker):
    answer = start(units=2)
    ((company_id, job_ids),) = broker.messages
    assert (company_id, set(job_ids), outside.attempts) == (acme.company.id, {job.id for job in Job.objects.all()}, [])

    broker.deliver()

    assert (outside.attempts, ai.state(answer)) == (["subject0", "subject1"], "done")
    assert not outside.acted_in_transaction


def test_a_change_that_is_undone_wakes_nobody(acme, outside, broker, django_capture_on_commit_callbacks):
    def broken_change():
        with lock(acme.company.id):
            enqueue(type(outside), "act", ["subject"])
            raise ZeroDivisionError

    with django_capture_on_commit_callbacks(execute=True), pytest.raises(ZeroDivisionError):
        broken_change()

    assert (broker.messages, Job.objects.count()) == ([], 0)


def test_a_wake_up_that_comes_again_during_or_after_the_attempt_does_nothing(start, outside, broker):
    start()
    broker.messages *= 2
    again = broker.messages[0]
    outside.script = [broker.deliver]

    broker.deliver()
    broker.messages.append(again)
    broker.deliver()

    assert outside.attempts == ["subject0"]


def test_a_wake_up_under_another_company_does_nothing(outsider, start, outside, broker):
    start()
    broker.messages = [(outsider.company.id, broker.messages[0][1])]

    broker.deliver()

    assert outside.attempts == []


def test_the_sweep_makes_up_for_a_lost_wake_up_without_flooding_the_broker(clock, ai, start, broker):
    answer = start()
    broker.messages.clear()
    sweep()
    assert broker.messages == []

    for _lost_again in range(2):
        broker.messages.clear()
        clock.shift(WAKE_UP_LOST_AFTER)
        sweep()
        sweep()
        assert len(broker.messages) == 1

    broker.deliver()
    assert ai.state(answer) == "done"


def test_a_broker_that_is_down_loses_neither_the_answer_nor_the_work(clock, ai, start, outside, broker):
    broker.is_down = True
    answer = start()
    assert answer["status"] == "queued"
    clock.shift(WAKE_UP_LOST_AFTER)
    with pytest.raises(ConnectionError):
        sweep()

    broker.is_down = False
    clock.shift(WAKE_UP_LOST_AFTER)
    sweep()
    broker.deliver()

    assert (outside.attempts, ai.state(answer)) == (["subject0"], "done")


def test_the_sweep_leaves_finished_and_held_work_alone(clock, acme, start, broker):
    start(label="finished")
    broker.deliver()
    start(label="held")
    tighten(acme.admin, "mail", {"send.mode": "click"})
    broker.deliver()

    clock.shift(3600)
    sweep()

    assert broker.messages == []
    assert sorted(job.state for job in Job.objects.all()) == ["done", "held"]


def test_a_release_wakes_a_worker(acme, ai, start, broker, django_capture_on_commit_callbacks):
    answer = start()
    tighten(acme.admin, "mail", {"send.mode": "click"})
    broker.deliver()

    with django_capture_on_commit_callbacks(execute=True):
        release(actor(acme.admin), answer["action_id"])
    broker.deliver()

    assert ai.state(answer) == "done"


def test_beat_schedules_the_sweep_the_expiry_and_the_clean_up():
    scheduled = {entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()}

    assert {sweep.name, expire_actions.name, forget_counters.name} <= scheduled
