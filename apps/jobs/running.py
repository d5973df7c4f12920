"""One attempt: commit `sending` under a lease, act, record the outcome. Nothing is ever sent twice."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Lock
from typing import Any

from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, JobState
from apps.jobs.outcomes import Failed, Retry, Setback, Unknown
from apps.jobs.queue import move, oldest_due, reason_to_hold
from apps.journal.writing import lock
from apps.tenancy.actor import Actor
from apps.tenancy.compiled import Compiled
from apps.tenancy.scoping import within

RETRY_DELAYS = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800)]

logger = logging.getLogger(__name__)
_bookkeeping = Lock()


@contextmanager
def _briefly(company_id: str) -> Iterator[None]:
    """The company's lock, one thread at a time: sharing the interpreter would stretch it while its calls wait."""
    # Only a courtesy, so that one busy company does not keep the others' jobs waiting.
    is_alone = _bookkeeping.acquire(timeout=0.25)
    try:
        with lock(company_id):
            yield
    finally:
        if is_alone:
            _bookkeeping.release()


def run_next(company_id: str, kind: str) -> bool:
    """Takes the company's oldest due job of this kind. False if there is none, or if enough are in flight."""
    with within(company_id):
        # Most wake-ups find nothing left to do, and need not queue for the lock to learn it.
        if _next_job(kind) is None:
            return False
    with _briefly(company_id):
        job = _next_job(kind)
        if job is None:
            return False
        claimed, work = _claim(job)
    if claimed:
        _attempt(job, work)
    return True


def _attempt(job: Job, work: Any) -> None:
    company_id = job.company_id
    setback = None
    try:
        with within(company_id):
            KINDS[job.kind].act(work)
    except Setback as raised:
        setback = raised
    except Exception:
        logger.exception("Job %s broke while acting", job.id)
        setback = Unknown("server_error")
    with _briefly(company_id):
        _record(job, setback)


def end_lease(company_id: str, job_id: str) -> None:
    with lock(company_id):
        job = Job.objects.filter(pk=job_id, state=JobState.SENDING, due_at__lte=timezone.now()).first()
        if job:
            _record(job, Unknown("worker_lost"))


def _next_job(kind: str) -> Job | None:
    due = oldest_due(kind, timezone.now())
    return due[0] if due and len(_in_flight(kind)) < KINDS[kind].most_in_flight else None


@Compiled
def _in_flight(kind: str) -> QuerySet[Job, Any]:
    return Job.objects.filter(state=JobState.SENDING, kind=kind).values("id")


def _claim(job: Job) -> tuple[bool, Any]:
    """Whether the job is now `sending`, with its work. If not, it was held or has failed."""
    if _hold(job):
        return False, None
    now, row = timezone.now(), Job.objects.filter(pk=job.id)
    try:
        work = KINDS[job.kind].check(job)
    except DatabaseError:
        raise
    except Exception as error:
        if not isinstance(error, Failed):
            logger.exception("Job %s broke before leaving", job.id)
        failure = error if isinstance(error, Failed) else Failed("server_error")
        move(Actor(job.company_id), row, _failed(job), failure.code, failure.detail)
        return False, None
    job.attempts += 1
    row.update(state=JobState.SENDING, attempts=job.attempts, due_at=now + KINDS[job.kind].lease, changed_at=now)
    return True, work


def _hold(job: Job) -> bool:
    reason = next(filter(None, reason_to_hold(job)), "") if job.action_id else ""
    if reason:
        queued = Job.objects.filter(action_id=job.action_id, state=JobState.QUEUED)
        move(Actor(job.company_id), queued, JobState.HELD, reason)
    return bool(reason)


def _failed(job: Job) -> JobState:
    return JobState.UNKNOWN if job.in_doubt else JobState.FAILED


def _record(job: Job, setback: Setback | None) -> None:
    server = Actor(job.company_id)
    # A worker that outlived its lease still knows the truth, unless a person has settled the matter since.
    attempt = Job.objects.filter(pk=job.id, attempts=job.attempts, state__in=[JobState.SENDING, JobState.UNKNOWN])
    if setback is None:
        move(server, attempt, JobState.DONE)
        return
    doubtful = isinstance(setback, Unknown)
    may_retry = KINDS[job.kind].deduplicates if doubtful else isinstance(setback, Retry)
    if may_retry and doubtful:
        attempt.update(in_doubt=True)
    if may_retry and job.attempts <= len(RETRY_DELAYS):
        due_at = timezone.now() + RETRY_DELAYS[job.attempts - 1]
        move(server, attempt, JobState.QUEUED, setback.code, setback.detail, due_at)
        _hold(job)
    else:
        move(server, attempt, JobState.UNKNOWN if doubtful else _failed(job), setback.code, setback.detail)
