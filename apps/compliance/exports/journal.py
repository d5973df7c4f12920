"""Which entries are wanted, and their columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import QuerySet

from apps.compliance.exports.tables import Nested, Row, Table
from apps.core.canonical import timestamp
from apps.gate.arguments import Result
from apps.grants.models import Connection
from apps.journal.models import Entry
from apps.journal.period import Period
from apps.tenancy.models import Member
from apps.tenancy.scoping import find

# Small, because one entry can hold a call's whole arguments.
BATCH = 500
_COPIED = ("action_id", "product", "operation", "outcome", "data", "details", "details_digest", "hash", "company_id")
STORED = ("seq", "at", "event", "door", "member_id", "connection_id", *_COPIED)


class EntryRecord(Result):
    seq: int
    """Its place in the company's chain."""
    at: str
    """In UTC."""
    event: str
    door: str
    member: str | None
    account: str | None
    """The member's address today. It is not chained."""
    connection: str | None
    connection_name: str | None
    """Its name today. It is not chained."""
    action: str | None
    product: str
    operation: str
    outcome: str
    data: Nested[dict[str, Any]]
    details: Nested[dict[str, Any] | None]
    """Names, addresses and text. Null once erased."""
    details_digest: str
    hash: str
    company: str


@dataclass(frozen=True)
class JournalFilter:
    first_day: date | None = None
    last_day: date | None = None
    product: str | None = None
    connection_id: str | None = None

    @property
    def period(self) -> Period:
        return Period(self.first_day, self.last_day)

    def entries(self) -> QuerySet[Entry]:
        """Of any date. Each caller gives one lower and one upper `seq`, since SQLite would seek on only one of two."""
        rows = Entry.objects.filter(product=self.product) if self.product else Entry.objects.all()
        if self.connection_id:
            rows = rows.filter(connection_id=find(Connection.objects, self.connection_id).id)
        return rows

    def stream(self, progress: Callable[[int, int], None]) -> Iterator[tuple[Any, ...]]:
        """Oldest first, in short queries, up to the entry that was the period's last when it began."""
        first, last = self.period.seqs()
        rows, start = self.entries().order_by("seq").values_list(*STORED), first
        while batch := list(rows.filter(seq__range=(start, last))[:BATCH]):
            yield from batch
            start = batch[-1][0] + 1
            progress(start - first, last - first + 1)


def journal_table(stored: Iterable[tuple[Any, ...]]) -> Table:
    return Table("journal", EntryRecord, _rows(stored))


def _rows(stored: Iterable[tuple[Any, ...]]) -> Iterator[Row]:
    accounts = dict(Member.objects.values_list("id", "user__email"))
    names = dict(Connection.objects.values_list("id", "name"))
    for seq, at, event, door, member, connection, *copied in stored:
        yield seq, timestamp(at), event, door, member, accounts.get(member), connection, names.get(connection), *copied
