"""A page of the journal, as quick to find among a million entries as among a hundred."""

from __future__ import annotations

from django.db.models import QuerySet

from apps.core.paging import Page, after, page
from apps.gate.access import followed_connections
from apps.journal.models import Entry
from apps.tenancy.models import Member
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find

# SQLite merges at most 500 queries. A member's older connections share the last one.
MAX_MERGED = 100


def journal_page(
    member: Member, cursor: str | None, *, product: str = "", connection_id: str = "", kind: str = "", limit: int = 50
) -> Page[Entry]:
    filters = {"product": product, "connection_id": connection_id, "kind": kind}
    wanted = after(Entry.objects.filter(**{name: value for name, value in filters.items() if value}), cursor, "seq")
    if connection_id:
        find(followed_connections(member), connection_id)
    sees_all = connection_id or member.may(Right.SEE_ALL_ACTIONS)
    first, *others = (_newest(part, limit + 1) for part in ([wanted] if sees_all else _own_parts(member, wanted)))
    newest = sorted(first.union(*others), reverse=True)[: limit + 1]
    return page(Entry.objects.filter(seq__in=newest).select_related("member__user"), None, limit, by="seq")


def _newest(entries: QuerySet[Entry], count: int) -> QuerySet[Entry, int]:
    """Nested, because SQLite allows no limit on a part of a union."""
    return Entry.objects.filter(seq__in=entries.order_by("-seq").values("seq")[:count]).values_list("seq", flat=True)


def _own_parts(member: Member, entries: QuerySet[Entry]) -> list[QuerySet[Entry]]:
    """`visible_entries`, cut into parts that each follow one index from the newest entry down."""
    own = list(followed_connections(member).order_by("-id").values_list("id", flat=True))
    parts = [entries.filter(member=member), *(entries.filter(connection_id=each) for each in own[:MAX_MERGED])]
    return [*parts, entries.filter(connection_id__in=own[MAX_MERGED:])] if own[MAX_MERGED:] else parts
