from celery import shared_task
from django.utils import timezone

from apps.jobs import running
from apps.jobs.models import Job, JobState
from apps.jobs.queue import WAKE_UP_LOST_AFTER, wake
from apps.journal.writing import lock
from apps.tenancy.scoping import across_companies

SWEEP_BATCH = 1000


@shared_task
def run_jobs(company_id: str, job_ids: list[str]) -> None:
    for job_id in job_ids:
        running.run(company_id, job_id)


@shared_task
def sweep() -> None:
    """Wakes retries and jobs whose wake-up was lost, and ends dead leases."""
    now = timezone.now()
    with across_companies():
        due = Job.objects.filter(sweep_at__lte=now).order_by("sweep_at")
        found = list(due.values_list("company_id", "action_id", "id", "state")[:SWEEP_BATCH])
    queued: dict[tuple[str, str], list[str]] = {}
    for company_id, action_id, job_id, state in found:
        if state == JobState.SENDING:
            running.end_lease(company_id, job_id)
        else:
            queued.setdefault((company_id, action_id), []).append(job_id)
    for (company_id, _), job_ids in queued.items():
        with lock(company_id):
            Job.objects.filter(pk__in=job_ids, state=JobState.QUEUED).update(sweep_at=now + WAKE_UP_LOST_AFTER)
        wake(company_id, job_ids)
