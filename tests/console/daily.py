"""What the tests of the day-to-day pages share."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.gate.models import Action
from apps.jobs.models import Job, JobState
from apps.jobs.queue import move
from apps.journal.writing import lock
from apps.tenancy.actor import Actor
from tests.cast import signed_in


def see(member, name, *args, **query):
    return signed_in(member).get(reverse(name, args=args, query=query), follow=True)


def click(member, action_id, decision, **fields):
    return signed_in(member).post(reverse("action", args=[action_id]), {"decision": decision, **fields}, follow=True)


def state_of(action_id):
    return Action.objects.get(pk=action_id).current_state


def first_job(action_id):
    return Job.objects.filter(action_id=action_id, state=JobState.QUEUED).earliest("id")


def end_job(job, state, code="", detail=""):
    with lock(job.company_id):
        move(Actor(job.company_id), Job.objects.filter(pk=job.id), state, code, detail)


def queries(member, name, *args):
    client, url = signed_in(member), reverse(name, args=args)
    client.get(url)
    with CaptureQueriesContext(connection) as made:
        assert client.get(url).status_code == 200
    return len(made)
