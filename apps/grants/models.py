from typing import Any, NoReturn

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.canonical import timestamp
from apps.core.ids import ID_LENGTH, id_field
from apps.grants.rule import Rule, rule_in
from apps.grants.vocabulary import FIRST_CAPS, PLAIN_SCRIPT, SCOPES, first_settings
from apps.tenancy.compiled import Compiled
from apps.tenancy.history import CompanyHistory
from apps.tenancy.models import CompanyOwned, Member
from apps.tenancy.roles import Product, Role


class Level(CompanyOwned):
    """One of the two levels that add up. Its settings change only through `apps.grants.changing` and `accepting`."""

    settings = models.JSONField()
    # For each setting that was loosened, the id of the acceptance that it rests on.
    acceptances = models.JSONField(default=dict)

    class Meta:
        abstract = True

    def rule(self, effect: str) -> Rule:
        return rule_in(self.settings, self.acceptances, effect)


class Policy(Level):
    """A product's settings. The row appears with the first change."""

    product = models.CharField(max_length=8, choices=Product)

    history = CompanyHistory()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["company", "product"], name="one_policy_per_product")]

    @classmethod
    def first_offered(cls, product: str) -> "Policy":
        return cls(product=str(product), settings=first_settings(FIRST_CAPS[product]))

    @classmethod
    def of(cls, product: str) -> "Policy":
        return next((policy for policy in _policies() if policy.product == product), None) or cls.first_offered(product)

    @classmethod
    def by_product(cls) -> dict[str, "Policy"]:
        stored = {policy.product: policy for policy in _policies()}
        return {product: stored.get(product) or cls.first_offered(product) for product in Product.values}


@Compiled
def _policies() -> models.QuerySet[Policy]:
    return Policy.objects.all()


class Connection(Level):
    id = id_field("con")
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=80)
    # The public start of the key, to tell keys apart.
    key_id = models.CharField(max_length=16, blank=True)
    key_hash = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    history = CompanyHistory(excluded_fields=["key_hash", "last_used_at"])

    def __str__(self) -> str:
        return self.name

    @property
    def scopes(self) -> list[str]:
        return [scope for scope in SCOPES if self.settings.get(scope)]

    @property
    def is_plain_script(self) -> bool:
        return bool(self.settings.get(PLAIN_SCRIPT))

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def has_ended(self) -> bool:
        return bool(self.revoked_at or self.member.removed_at) or self.has_expired


class GrantRequest(CompanyOwned):
    """Looser settings that a member asks an Admin to give a connection."""

    class State(models.TextChoices):
        OPEN = "open", _("Waiting for an Admin")
        GRANTED = "granted", _("Granted")
        DECLINED = "declined", _("Declined")
        REPLACED = "replaced", _("Replaced by a newer request")

    id = id_field("req")
    connection = models.ForeignKey(Connection, on_delete=models.PROTECT, related_name="requests")
    settings = models.JSONField()
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(default=timezone.now)


class Acceptance(CompanyOwned):
    """The record that a person read a warning and agreed. It copies all it needs, to outlive the account."""

    id = id_field("acc")
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+")
    account = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    typed_name = models.CharField(max_length=150)
    ip = models.CharField(max_length=64)
    browser = models.CharField(max_length=500)
    second_factor = models.CharField(max_length=16)
    at = models.DateTimeField()
    language = models.CharField(max_length=8)
    version = models.PositiveSmallIntegerField()
    text = models.TextField()
    text_sha256 = models.CharField(max_length=64)
    # Each is {"target", "name", "before", "after"}; the target is a product or a connection's id.
    changes = models.JSONField()
    products = models.JSONField()
    is_sample = models.BooleanField(default=False)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("An acceptance is never edited.")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("An acceptance is never deleted.")

    def as_record(self) -> dict[str, Any]:
        """All of it, as plain values. The journal chains this record's digest."""
        copied = "id account role typed_name ip browser second_factor language version text text_sha256 changes"
        return {name: getattr(self, name) for name in (*copied.split(), "products", "is_sample")} | {
            "company": self.company_id,
            "member": self.member_id,
            "at": timestamp(self.at),
        }


class Stop(CompanyOwned):
    """In force for as long as the row exists. Each person who stops a target leaves their own row."""

    COMPANY = "company"

    # COMPANY, a product or a connection's id.
    target = models.CharField(max_length=ID_LENGTH)
    member = models.ForeignKey(Member, on_delete=models.PROTECT, related_name="+")
    # True if it was one of the member's connections that asked.
    by_ai = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["company", "target", "member"], name="one_stop_per_person")]
