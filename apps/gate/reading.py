"""A page of the journal, as quick to find among a million entries as among a hundred."""

from __future__ import annotations

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from apps.core.paging import Page, after, page
from apps.gate.access import followed_connections, visible_entries
from apps.journal.models import Entry
from apps.tenancy.models import Member
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find

# SQLite merges at most 500 queries. A member's older connections share the last one.
MAX_MERGED = 100


def journal_page(
    member: Member,
    cursor: str | None,
    *,
    product: str = "",
    connection_id: str = "",
    kind: str = "",
    seqs: tuple[int, int] | None = None,
    among: QuerySet[Any] | None = None,
    limit: int = 50,
) -> Page[Entry]:
    """`seqs` are the first and last to show. `among` is a search's rows, each with the `seq` of an entry."""
    filters = {"product": product, "connection_id": connection_id, "kind": kind}
    filters = {name: value for name, value in filters.items() if value}
    if connection_id:
        find(followed_connections(member), connection_id)
    if among is not None:
        shown = visible_entries(member).filter(seq=OuterRef("seq"), **filters)
        found = _bounded(among, cursor, seqs).filter(Exists(shown))
        newest = list(found.order_by("-seq").values_list("seq", flat=True)[: limit + 1])
    else:
        wanted = _bounded(Entry.objects.filter(**filters), cursor, seqs)
        sees_all = connection_id or member.may(Right.SEE_ALL_ACTIONS)
        first, *others = (_newest(part, limit + 1) for part in ([wanted] if sees_all else _own_parts(member, wanted)))
        newest = sorted(first.union(*others), reverse=True)[: limit + 1]
    return page(Entry.objects.filter(seq__in=newest).select_related("member__user"), None, limit, by="seq")


def _bounded(rows: QuerySet[Any], cursor: str | None, seqs: tuple[int, int] | None) -> QuerySet[Any]:
    rows = after(rows, cursor, "seq")
    if seqs is None:
        return rows
    # Given two upper bounds, SQLite may start from the far one.
    return rows.filter(seq__gte=seqs[0]) if cursor and int(cursor) <= seqs[1] else rows.filter(seq__range=seqs)


def _newest(entries: QuerySet[Entry], count: int) -> QuerySet[Entry, int]:
    """Nested, because SQLite allows no limit on a part of a union."""
    return Entry.objects.filter(seq__in=entries.order_by("-seq").values("seq")[:count]).values_list("seq", flat=True)


def _own_parts(member: Member, entries: QuerySet[Entry]) -> list[QuerySet[Entry]]:
    """`visible_entries`, cut into parts that each follow one index from the newest entry down."""
    own = list(followed_connections(member).order_by("-id").values_list("id", flat=True))
    parts = [entries.filter(member=member), *(entries.filter(connection_id=each) for each in own[:MAX_MERGED])]
    return [*parts, entries.filter(connection_id__in=own[MAX_MERGED:])] if own[MAX_MERGED:] else parts
