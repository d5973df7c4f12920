"""One attempt: commit `sending` under a lease, act, record the outcome. Nothing is ever sent twice."""

import logging
from datetime import timedelta
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, JobState
from apps.jobs.outcomes import Failed, Retry, Setback, Unknown
from apps.jobs.queue import move, reason_to_hold
from apps.journal.writing import lock
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import within

LEASE = timedelta(seconds=55)
RETRY_DELAYS = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800)]

logger = logging.getLogger(__name__)


def run(company_id: str, job_id: str) -> None:
    with lock(company_id):
        claimed = _claim(job_id)
    if claimed is None:
        return
    job, work = claimed
    setback = None
    try:
        with within(company_id):
            KINDS[job.kind].act(work)
    except Setback as raised:
        setback = raised
    except Exception:
        logger.exception("Job %s broke while acting", job.id)
        setback = Unknown("server_error")
    with lock(company_id):
        _record(job, setback)


def end_lease(company_id: str, job_id: str) -> None:
    with lock(company_id):
        job = Job.objects.filter(pk=job_id, state=JobState.SENDING, sweep_at__lte=timezone.now()).first()
        if job:
            _record(job, Unknown("worker_lost"))


def _claim(job_id: str) -> tuple[Job, Any] | None:
    now = timezone.now()
    row = Job.objects.filter(pk=job_id)
    job = row.filter(state=JobState.QUEUED, due_at__lte=now).first()
    if job is None or _hold(job):
        return None
    try:
        work = KINDS[job.kind].check(job)
    except DatabaseError:
        raise
    except Exception as error:
        if not isinstance(error, Failed):
            logger.exception("Job %s broke before leaving", job.id)
        failure = error if isinstance(error, Failed) else Failed("server_error")
        move(Actor(job.company_id), row, JobState.FAILED, failure.code, failure.detail)
        return None
    job.attempts += 1
    row.update(state=JobState.SENDING, attempts=job.attempts, sweep_at=now + LEASE, changed_at=now)
    return job, work


def _hold(job: Job) -> bool:
    reason = next(filter(None, reason_to_hold(job)), "")
    if reason:
        queued = Job.objects.filter(action_id=job.action_id, state=JobState.QUEUED)
        move(Actor(job.company_id), queued, JobState.HELD, reason)
    return bool(reason)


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
        # This attempt may have worked, so no later failure or cancellation proves that nothing happened.
        attempt.update(units=0)
    if may_retry and job.attempts <= len(RETRY_DELAYS):
        due_at = timezone.now() + RETRY_DELAYS[job.attempts - 1]
        move(server, attempt, JobState.QUEUED, setback.code, setback.detail, due_at)
        _hold(job)
    else:
        move(server, attempt, JobState.UNKNOWN if doubtful else JobState.FAILED, setback.code, setback.detail)
