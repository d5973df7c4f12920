import pytest
from django.conf import settings

from apps.gate.deciding import release
from apps.gate.tasks import expire_actions, forget_counters
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.jobs.tasks import run_jobs, sweep
from apps.journal.writing import lock
from tests.cast import actor
from tests.gate.support import tighten


def test_a_commit_wakes_a_worker_with_the_company_only_and_it_acts_outside_any_transaction(
    acme, ai, start, outside, broker
):
    answer = start(units=2)
    assert (broker.messages, outside.attempts) == ([(acme.company.id, "outside")], [])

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
    broker.messages = [(outsider.company.id, "outside")]

    broker.deliver()

    assert outside.attempts == []


def test_one_company_has_at_most_two_jobs_in_flight_however_often_it_is_woken(acme, start, outside, broker):
    in_flight = []

    def stall_while_woken_again():
        in_flight.append(Job.objects.filter(state="sending").count())
        broker.messages.append((acme.company.id, "outside"))
        broker.deliver()

    outside.script = [stall_while_woken_again] * 5
    start(units=5)
    broker.deliver()

    assert (max(in_flight), len(outside.attempts)) == (2, 5)


def test_a_company_with_much_to_send_goes_to_the_back_of_the_line(acme, start, outside, broker, monkeypatch):
    monkeypatch.setattr("apps.jobs.tasks.TURN_SECONDS", 0)
    start(units=3)

    run_jobs(*broker.messages.pop())

    assert (outside.attempts, broker.messages) == (["subject0"], [(acme.company.id, "outside")])


def test_the_sweep_makes_up_for_a_lost_wake_up_with_one_message_a_company(ai, start, broker):
    answer = start(units=3)
    broker.messages.clear()
    sweep()
    assert len(broker.messages) == 1

    broker.deliver()
    assert ai.state(answer) == "done"


def test_a_broker_that_is_down_loses_neither_the_answer_nor_the_work(clock, ai, start, outside, broker):
    broker.is_down = True
    answer = start()
    assert answer["status"] == "queued"
    with pytest.raises(ConnectionError):
        sweep()

    broker.is_down = False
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
