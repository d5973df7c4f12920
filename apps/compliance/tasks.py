from celery import shared_task
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.compliance.models import Export
from apps.jobs.models import Job
from apps.journal.writing import lock
from apps.tenancy.scoping import across_companies


@shared_task
def remove_expired_exports() -> None:
    with across_companies():
        expired = list(Export.objects.filter(expires_at__lte=timezone.now()).select_related("job"))
    for export in expired:
        if not export.is_under_way:
            default_storage.delete(export.path)
            with lock(export.company_id):
                Export.objects.filter(pk=export.id).delete()
                Job.objects.filter(pk=export.job_id).delete()
