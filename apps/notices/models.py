from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.crypto import EncryptedTextField
from apps.core.ids import id_field
from apps.jobs.models import Job
from apps.tenancy.models import Company, CompanyOwned, Member

MOST_LISTED = 20


class Cursor(CompanyOwned):
    """How far a company's journal has been told."""

    company = models.OneToOneField(Company, on_delete=models.PROTECT, primary_key=True, related_name="+")
    # The last entry that was followed.
    seq = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, blank=True)
    at = models.DateTimeField(null=True)
    # The last day that had its summary, or needed none.
    summarised = models.DateField(null=True)


class Topic(models.TextChoices):
    WAITING = "waiting"
    ALERTS = "alerts"
    BROKEN = "broken"
    SUMMARY = "summary"


class Notice(CompanyOwned):
    """One mail to one member. Until it leaves, later news on its topic joins it."""

    id = id_field("ntc")
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+", db_index=False)
    topic = models.CharField(max_length=8, choices=Topic)
    job = models.OneToOneField(Job, on_delete=models.CASCADE, related_name="+")
    # How many entries it tells, and the first few of them.
    count = models.PositiveIntegerField(default=0)
    seqs = models.JSONField(default=list)
    # For a summary.
    day = models.DateField(null=True)
    figures = models.JSONField(default=dict)
    # When its latest attempt began.
    left_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "day"], name="one_summary_per_day")]
        indexes = [models.Index(fields=["company", "topic", "left_at"], name="notice_by_topic")]

    def add(self, seqs: list[int], count: int) -> None:
        self.seqs = sorted(self.seqs + seqs)[:MOST_LISTED]
        self.count += count


class News(models.TextChoices):
    """What is worth telling. The values are the `type` of a webhook's payload."""

    WAITING = "action.waiting", _("An action waits for a click")
    DECIDED = "action.decided", _("A person decided on an action")
    UNKNOWN = "action.unknown", _("An outcome is unknown")
    LOOSENED = "settings.loosened", _("Settings were loosened")
    REQUESTED = "settings.requested", _("A member asked for more rights")
    STOPPED = "ai.stopped", _("An AI was stopped")
    RESUMED = "ai.resumed", _("An AI was resumed")
    BROKEN = "journal.broken", _("The journal failed its check")
    TEST = "webhook.test", _("A test")


class Webhook(CompanyOwned):
    id = id_field("hook")
    # Many services put a token in the address.
    url = EncryptedTextField()
    secret = EncryptedTextField()
    previous_secret = EncryptedTextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    rotated_at = models.DateTimeField(null=True)


class Delivery(CompanyOwned):
    """One event for one webhook. Its id is the `webhook-id` of every attempt."""

    id = id_field("dlv")
    webhook = models.ForeignKey(Webhook, on_delete=models.CASCADE, related_name="+", db_index=False)
    job = models.OneToOneField(Job, on_delete=models.CASCADE, related_name="+")
    news = models.CharField(max_length=24, choices=News)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["webhook", "id"], name="delivery_by_webhook")]
