"""Notices follow the journal, so that a call pays nothing for them and none is lost or told twice."""

from django.db.models import Exists, OuterRef

from apps.journal.kinds import Kind
from apps.journal.models import Entry, Head
from apps.journal.writing import lock
from apps.notices import grouping
from apps.notices.models import Cursor
from apps.notices.news import item_of
from apps.notices.webhooks import delivering
from apps.tenancy.scoping import across_companies, within

BATCH = 100


def companies_behind() -> list[str]:
    with across_companies():
        caught_up = Cursor.objects.filter(pk=OuterRef("pk"), hash=OuterRef("hash"))
        return list(Head.objects.filter(~Exists(caught_up), seq__gt=0).values_list("pk", flat=True))


def follow_batch(company_id: str) -> bool:
    """Reads with no lock, and takes it only to write. True if more entries are left."""
    with within(company_id):
        cursor, _created = Cursor.objects.get_or_create(company_id=company_id)
        head = Head.objects.get().seq
        entries, end = _batch(_start(cursor), head)
        last = Entry.objects.filter(seq__lte=end).order_by("-seq").values("seq", "hash", "at").first()
    if last is None or last["hash"] == cursor.hash:
        return False
    items = list(filter(None, map(item_of, entries)))
    with lock(company_id):
        if not Cursor.objects.filter(hash=cursor.hash).update(**last):
            return False
        if items:
            grouping.tell(items)
            delivering.publish(items)
    return end < head


def _start(cursor: Cursor) -> int:
    """The cursor's own entry, unless the journal's tail was cut: its numbers are then used again, by later entries."""
    if cursor.at is None:
        return 0
    told = Entry.objects.filter(seq__lte=cursor.seq, at__lte=cursor.at)
    return told.order_by("-seq").values_list("seq", flat=True).first() or 0


def _batch(start: int, end: int) -> tuple[list[Entry], int]:
    """One query per kind, so that each follows the index and stops at its limit. No refusal is news."""
    entries: list[Entry] = []
    for kind in (Kind.CHANGES, Kind.RIGHTS):
        entries += Entry.objects.filter(kind=kind, seq__gt=start, seq__lte=end).defer("details").order_by("seq")[:BATCH]
    entries.sort(key=lambda entry: entry.seq)
    return entries[:BATCH], entries[BATCH - 1].seq if len(entries) >= BATCH else end
