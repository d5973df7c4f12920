"""Adding jobs and changing their state. Everything here runs under the company's lock."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.core.hooks import Hook
from apps.core.turns import out_of_turn
from apps.jobs.kinds import Kind
from apps.jobs.models import Job, JobState
from apps.tenancy.actor import Actor
from apps.tenancy.compiled import Compiled

# Gives the code of the reason why an action's job must not leave now, or "".
reason_to_hold: Hook[[Job], str] = Hook()
# Hears of jobs of one action that moved together to a state other than `sending`.
moved: Hook[[Actor, list[Job]], None] = Hook()


def enqueue(kind: type[Kind[Any]], action_id: str, subject_ids: Iterable[str]) -> list[Job]:
    now = timezone.now()
    # The worker or the sweep that comes for an earlier job goes on to these.
    is_woken = bool(oldest_due(kind.name, now))
    jobs = Job.objects.bulk_create(
        Job(kind=kind.name, action_id=action_id, subject_id=subject, due_at=now) for subject in subject_ids
    )
    if not is_woken:
        _wake_on_commit(jobs)
    return jobs


@Compiled
def oldest_due(kind: str, now: datetime) -> QuerySet[Job]:
    return Job.objects.filter(state=JobState.QUEUED, kind=kind, due_at__lte=now).order_by("due_at", "id")[:1]


def move(
    actor: Actor,
    selected: QuerySet[Job],
    state: JobState,
    code: str = "",
    detail: str = "",
    due_at: datetime | None = None,
) -> list[Job]:
    """Moves jobs of one action. Those that go back to the queue leave at `due_at`, or at once."""
    jobs = list(selected)
    if not jobs:
        return jobs
    now = timezone.now()
    fields: dict[str, Any] = {"state": state, "code": code, "detail": detail[:300], "changed_at": now, "due_at": None}
    if state == JobState.QUEUED:
        fields["due_at"] = due_at or now
        if not due_at:
            _wake_on_commit(jobs)
    selected.update(**fields)
    for job in jobs:
        vars(job).update(fields)
    if jobs[0].action_id:
        moved(actor, jobs)
    return jobs


@out_of_turn()
def wake(company_id: str, kind: str) -> None:
    current_app.send_task("apps.jobs.tasks.run_jobs", (company_id, kind), ignore_result=True)


def _wake_on_commit(jobs: list[Job]) -> None:
    if jobs:
        # A broker that is down must not undo the answer: the sweep finds these jobs.
        transaction.on_commit(lambda: wake(jobs[0].company_id, jobs[0].kind), robust=True)
