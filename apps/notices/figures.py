"""One day in numbers. Each query follows an index, within that day's entries."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet

from apps.gate.answer import Status
from apps.gate.caps import Usage
from apps.gate.models import Decision
from apps.grants.models import Connection, Policy
from apps.grants.vocabulary import FIRST_CAPS, Effect, cap_of
from apps.jobs.models import JobState
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.tenancy.models import Company

_COUNTS = {
    "alone": Count(
        "seq", filter=Q(event=Event.CALL, outcome__in=[Status.DONE, Status.QUEUED]) & ~Q(data__contains='"repeat":true')
    ),
    "approved": Count("seq", filter=Q(event=Event.CLICK, outcome=Decision.APPROVE)),
    "rejected": Count("seq", filter=Q(event=Event.CLICK, outcome=Decision.REJECT)),
    "troubled": Count(
        "action_id", distinct=True, filter=Q(event=Event.OUTCOME, outcome__in=[JobState.FAILED, JobState.UNKNOWN])
    ),
}


def an_ai_called(entries: QuerySet[Entry]) -> bool:
    return entries.filter(connection_id__in=Connection.objects.values("id"), event=Event.CALL).exists()


def figures_of(company: Company, day: date, entries: QuerySet[Entry]) -> dict[str, Any]:
    by_ais = entries.filter(connection_id__isnull=False)
    counted = by_ais.filter(kind=Kind.CHANGES).values("product").annotate(**_COUNTS)
    changes: dict[str, Any] = {row["product"]: row for row in counted}
    refused = dict(by_ais.filter(kind=Kind.REFUSALS, event=Event.CALL).values_list("product").annotate(Count("seq")))
    products = {
        product: {name: changes.get(product, {}).get(name, 0) for name in _COUNTS}
        | {"refused": refused.get(product, 0), "caps": _caps(company, product, day)}
        for product in FIRST_CAPS
        if product in company.products or product in changes or product in refused
    }
    return {"products": products, "refused_elsewhere": refused.get("", 0)}


def _caps(company: Company, product: str, day: date) -> list[dict[str, Any]]:
    """Those that were used, with their value at the end of that day."""
    usage = Usage(day, [product], Effect.values)
    midnight = datetime.combine(day + timedelta(days=1), time(), company.zone)
    versions = Policy.history.filter(company_id=company.id, product=product, history_date__lt=midnight)
    policy = versions.order_by("-history_id").first() or Policy.first_offered(product)
    return [
        {"effect": str(effect), "used": used, "cap": policy.settings[cap_of(effect)]}
        for effect in FIRST_CAPS[product]
        if (used := usage.of(product, effect))
    ]
