"""Notices and deliveries are forgotten with their jobs. The journal keeps what they told."""

from datetime import timedelta

from django.utils import timezone

from apps.jobs.models import Job, JobState
from apps.journal.writing import lock
from apps.notices.mailing import NoticeMail
from apps.notices.webhooks.delivering import WebhookCall
from apps.tenancy.scoping import within

KEPT = timedelta(days=30)
BATCH = 200


def purge_batch(company_id: str) -> bool:
    """True if more may be left."""
    ended = [JobState.DONE, JobState.FAILED, JobState.UNKNOWN, JobState.CANCELLED]
    with within(company_id):
        ours = Job.objects.filter(state__in=ended, kind__in=[NoticeMail.name, WebhookCall.name])
        old = list(ours.filter(changed_at__lt=timezone.now() - KEPT).values_list("id", flat=True)[:BATCH])
    if old:
        with lock(company_id):
            Job.objects.filter(pk__in=old).delete()
    return len(old) == BATCH
