"""Which acceptances are wanted, and their columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import models
from django.db.models.functions import TruncDate
from django.utils.translation import gettext_lazy as _

from apps.compliance.exports.tables import Nested, Row, Table
from apps.core.canonical import canonical
from apps.gate.arguments import Result
from apps.grants.models import Acceptance, Connection, Policy
from apps.tenancy.models import Company, Member
from apps.tenancy.scoping import current_company_id, find


class Force(models.TextChoices):
    IN_FORCE = "in_force", _("In force")
    SUPERSEDED = "superseded", _("Superseded")


class AcceptanceRecord(Result):
    id: str
    at: str
    """In UTC."""
    status: Force
    """`in_force` while a policy or a live connection still rests on it."""
    typed_name: str
    account: str
    role: str
    products: Nested[list[str]]
    changes: Nested[list[dict[str, Any]]]
    text: str
    """The warning, exactly as it was shown."""
    text_sha256: str
    """Of the text's UTF-8 bytes."""
    language: str
    version: int
    second_factor: str
    ip: str
    browser: str
    is_sample: bool
    """True if it came with a sample company, and nobody read it."""
    member: str
    company: str


def ids_in_force() -> set[str]:
    unrevoked = Connection.objects.filter(revoked_at=None).select_related("member")
    levels = [*Policy.objects.all(), *(each for each in unrevoked if not each.has_ended)]
    return {each for level in levels for each in level.acceptances.values()}


def force_of(acceptance: Acceptance, in_force: set[str]) -> Force:
    return Force.IN_FORCE if acceptance.id in in_force else Force.SUPERSEDED


@dataclass(frozen=True)
class AcceptanceFilter:
    first_day: date | None = None
    last_day: date | None = None
    product: str | None = None
    member_id: str | None = None
    status: str | None = None

    def acceptances(self, in_force: set[str]) -> models.QuerySet[Acceptance]:
        rows = Acceptance.objects.all()
        if self.first_day or self.last_day:
            zone = Company.objects.get(pk=current_company_id()).zone
            days = {"day__gte": self.first_day or date.min, "day__lte": self.last_day or date.max}
            rows = rows.alias(day=TruncDate("at", tzinfo=zone)).filter(**days)
        if self.product:
            # SQLite cannot look inside a JSON list, but both databases can search its text.
            rows = rows.filter(products__icontains=self.product)
        if self.member_id:
            rows = rows.filter(member=find(Member.objects, self.member_id))
        if self.status:
            rows = rows.filter(id__in=in_force) if self.status == Force.IN_FORCE else rows.exclude(id__in=in_force)
        return rows


def acceptance_table(acceptances: Iterable[Acceptance], in_force: set[str]) -> Table:
    return Table("acceptances", AcceptanceRecord, (_row(each, in_force) for each in acceptances))


def _row(acceptance: Acceptance, in_force: set[str]) -> Row:
    record = acceptance.as_record() | {"status": force_of(acceptance, in_force).value}
    values = (record[name] for name in AcceptanceRecord.model_fields)
    return tuple(canonical(value).decode() if isinstance(value, list) else value for value in values)
