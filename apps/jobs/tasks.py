import time

from celery import shared_task
from django.utils import timezone

from apps.jobs import running
from apps.jobs.models import Job, JobState
from apps.jobs.queue import wake
from apps.tenancy.scoping import across_companies

TURN_SECONDS = 1


@shared_task
def run_jobs(company_id: str, kind: str) -> None:
    """Does one kind of work for one company for a turn, then goes to the back of the line."""
    turn_ends = time.monotonic() + TURN_SECONDS
    while running.run_next(company_id, kind):
        if time.monotonic() > turn_ends:
            wake(company_id, kind)
            return


@shared_task
def sweep() -> None:
    """Ends dead leases, and wakes the companies with work due: retries, or jobs whose wake-up was lost."""
    with across_companies():
        due = Job.objects.filter(due_at__lte=timezone.now())
    for company_id, job_id in due.filter(state=JobState.SENDING).values_list("company_id", "id"):
        running.end_lease(company_id, job_id)
    for company_id, kind in due.values_list("company_id", "kind").distinct():
        wake(company_id, kind)
