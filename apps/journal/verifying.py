"""Checks a company's chain against its own rows."""

from apps.journal.chain import GENESIS, Link, details_digest
from apps.journal.kinds import kind_of
from apps.journal.models import Entry, Head
from apps.tenancy.scoping import within

_UNCHAINED = ("hash", "salt", "details", "kind")


def first_break(company_id: str) -> int | None:
    """The number of the first entry that is missing or not as it was written, or None if the chain is whole."""
    with within(company_id):
        # Read before the head, so that an entry appended meanwhile is not taken for one beyond it.
        newest = Entry.objects.order_by("-seq").values_list("seq", flat=True).first() or 0
        last_seq, last_hash = Head.objects.values_list("seq", "hash").first() or (0, GENESIS)
        rows = Entry.objects.filter(seq__lte=last_seq).order_by("seq").values_list(*Link._fields, *_UNCHAINED)
        seq, previous = 0, GENESIS
        for *columns, stored, salt, details, kind in rows.iterator():
            link = Link(*columns)
            seq += 1
            if link.seq != seq or link.hash(previous) != stored or kind_of(link) != kind:
                return seq
            if details and details_digest(salt, details) != link.details_digest:
                return seq
            previous = stored
    if seq != last_seq or newest > last_seq:
        return seq + 1
    return None if previous == last_hash else seq
