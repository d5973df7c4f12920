from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.ids import ID_LENGTH, id_field
from apps.gate.decision import Decider, Facts
from apps.gate.operation import OPERATIONS, Change
from apps.grants.models import Connection
from apps.grants.vocabulary import Effect
from apps.jobs.outcomes import sentence
from apps.tenancy.models import Company, CompanyOwned, Member
from apps.tenancy.roles import Product, Role

PENDING_FOR: dict[str, timedelta] = {
    Product.LEAD: timedelta(hours=24),
    Product.MEDIA: timedelta(hours=72),
    Product.MAIL: timedelta(hours=72),
}


class State(models.TextChoices):
    PENDING = "pending", _("Waiting for a click")
    QUEUED = "queued", _("Queued")
    HELD = "held", _("Held")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    UNKNOWN = "unknown", _("Unknown")
    REJECTED = "rejected", _("Rejected")
    EXPIRED = "expired", _("Expired")
    STALE = "stale", _("Stale")
    CANCELLED = "cancelled", _("Cancelled")


class Action(CompanyOwned):
    """One request to change something, with its outcome. What was asked can be erased, but never changed."""

    id = id_field("act")
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+", db_index=False)
    connection = models.ForeignKey(Connection, on_delete=models.PROTECT, null=True, related_name="+", db_index=False)
    operation = models.CharField(max_length=64)
    product = models.CharField(max_length=8, blank=True)
    effect = models.CharField(max_length=8, choices=Effect)
    arguments = models.JSONField()
    # Keyed hashes: of the operation and its arguments, which makes two requests identical, and of the caller's key.
    fingerprint = models.CharField(max_length=64)
    idempotency_key = models.CharField(max_length=200, null=True)  # noqa: DJ001
    payload = models.JSONField()
    # The digest of all that a card shows. It is chained, so it is salted: erased words cannot be guessed back from it.
    salt = models.CharField(max_length=32)
    digest = models.CharField(max_length=64)
    units = models.PositiveIntegerField()
    credits = models.PositiveIntegerField()
    # The inputs of the decision, and the level that had the last word. Empty when no policy governs the call.
    inputs = models.JSONField(null=True)
    decider = models.CharField(max_length=12, choices=[(each.value, each.value) for each in Decider], blank=True)
    # The day whose caps it used, if it ran alone.
    charged_on = models.DateField(null=True)
    # The latest click that let it go ahead.
    click_id = models.CharField(max_length=ID_LENGTH, blank=True)
    state = models.CharField(max_length=12, choices=State)
    # Why it is in that state: a code of ours, or the words of the person who rejected it.
    code = models.CharField(max_length=32, blank=True)
    reason = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    # How many of its jobs are in each state.
    work = models.JSONField(default=dict)
    created_at = models.DateTimeField()
    changed_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    # When its arguments, payload and reason were erased, on request or by age.
    erased_at = models.DateTimeField(null=True)
    past_retention = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["company", "state", "product"], name="action_by_state"),
            models.Index(fields=["company", "member", "id"], name="action_by_member"),
            models.Index(fields=["company", "connection", "id"], name="action_by_connection"),
            models.Index(fields=["company", "connection", "fingerprint", "state"], name="action_by_fingerprint"),
            models.Index(
                fields=["company", "member", "idempotency_key"],
                name="action_by_key",
                condition=models.Q(idempotency_key__isnull=False),
            ),
            models.Index(fields=["state", "expires_at"], name="action_by_deadline"),
            models.Index(
                fields=["company", "created_at"], name="action_by_age", condition=models.Q(past_retention=False)
            ),
        ]

    @property
    def declared(self) -> Change[Any, Any]:
        declared = OPERATIONS[self.operation]
        assert isinstance(declared, Change)
        return declared

    @property
    def current_state(self) -> State:
        """The deadline holds even if no job has marked it yet. Show this, never `state`."""
        if self.state == State.PENDING and self.expires_at and self.expires_at <= timezone.now():
            return State.EXPIRED
        return State(self.state)

    @property
    def facts(self) -> Facts | None:
        return Facts.from_record(self.inputs) if self.inputs else None

    @property
    def acceptance_ids(self) -> list[str]:
        """The acceptances that let it run alone."""
        return self.facts.acceptances if self.charged_on and self.facts else []

    @property
    def explanation(self) -> str:
        return self.reason or sentence(self.code)

    @property
    def approval_url(self) -> str:
        return f"{settings.PUBLIC_URL}{reverse('action', args=[self.id])}?company={self.company_id}"


class Decision(models.TextChoices):
    DO = "do", _("Done on screen")
    APPROVE = "approve", _("Approved")
    REJECT = "reject", _("Rejected")
    RELEASE = "release", _("Released")
    CANCEL = "cancel", _("Cancelled")
    HAPPENED = "happened", _("Marked as having happened")
    DID_NOT_HAPPEN = "did_not_happen", _("Marked as not having happened")


class Click(CompanyOwned):
    """A person's decision on an action, and the digest of what they saw."""

    id = id_field("clk")
    action = models.ForeignKey(Action, on_delete=models.PROTECT, related_name="clicks")
    decision = models.CharField(max_length=16, choices=Decision)
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+")
    account = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    ip = models.CharField(max_length=64)
    at = models.DateTimeField()
    digest = models.CharField(max_length=64)
    # The words beside the box that they ticked, if the card had one.
    ticked = models.CharField(max_length=200, blank=True)


class Counter(CompanyOwned):
    """Calls or units used in one period. A new period is a new row, so nothing has to be reset."""

    pk = models.CompositePrimaryKey("company_id", "name", "period")
    company = models.ForeignKey(Company, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    name = models.CharField(max_length=64)
    # A day's ordinal in the company's time zone, or a Unix second.
    period = models.BigIntegerField()
    used = models.BigIntegerField()
