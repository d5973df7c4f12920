from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.ids import ID_LENGTH, id_field
from apps.jobs.outcomes import sentence
from apps.tenancy.models import CompanyOwned


class JobState(models.TextChoices):
    QUEUED = "queued", _("Queued")
    HELD = "held", _("Held")
    SENDING = "sending", _("In flight")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    UNKNOWN = "unknown", _("Unknown")
    CANCELLED = "cancelled", _("Cancelled")


UNSENT = (JobState.QUEUED, JobState.HELD)


class Job(CompanyOwned):
    """One effect on the outside world. This row is the truth; Celery only says when to look at it."""

    id = id_field("job")
    kind = models.CharField(max_length=32)
    # Empty for the server's own work, such as a notice.
    action_id = models.CharField(max_length=ID_LENGTH, blank=True)
    subject_id = models.CharField(max_length=ID_LENGTH)
    # Its share of the action's units, given back if it provably does not happen.
    units = models.PositiveIntegerField(default=1)
    state = models.CharField(max_length=12, choices=JobState, default=JobState.QUEUED)
    code = models.CharField(max_length=32, blank=True)
    detail = models.CharField(max_length=300, blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # An attempt may have worked, so no later failure or cancellation proves that nothing happened.
    in_doubt = models.BooleanField(default=False)
    # If queued, when it may leave. If sending, when its lease ends. Otherwise empty.
    due_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["company", "action_id", "state"], name="job_by_action"),
            models.Index(fields=["company", "state", "kind", "due_at", "id"], name="job_by_state"),
            models.Index(fields=["due_at"], name="job_to_sweep", condition=models.Q(due_at__isnull=False)),
        ]

    @property
    def explanation(self) -> str:
        return sentence(self.code)
