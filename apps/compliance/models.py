from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.ids import ID_LENGTH, id_field
from apps.jobs.models import Job, JobState
from apps.tenancy.models import CompanyOwned, Member


class Export(CompanyOwned):
    """A file that is written in the background, then kept for a day."""

    KEPT_FOR = timedelta(days=1)

    class Content(models.TextChoices):
        BUNDLE = "zip", _("Signed bundle")
        XLSX = "xlsx", _("Journal for Excel")
        CSV = "csv", _("Journal in CSV")
        JSON = "json", _("Journal in JSON")

    id = id_field("exp")
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    format = models.CharField(max_length=4, choices=Content)
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    product = models.CharField(max_length=8, blank=True)
    connection_id = models.CharField(max_length=ID_LENGTH, blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    size = models.BigIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def what(self) -> str:
        return "bundle" if self.format == self.Content.BUNDLE else "journal"

    @property
    def path(self) -> str:
        return f"exports/{self.id}.{self.format}"

    @property
    def is_under_way(self) -> bool:
        return self.job.state in (JobState.QUEUED, JobState.SENDING)

    @property
    def is_ready(self) -> bool:
        return self.job.state == JobState.DONE
