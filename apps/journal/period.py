"""From days to entry numbers. Entries are in the order of their times, so no index on the time is needed."""

from bisect import bisect_left, bisect_right
from datetime import date
from typing import NamedTuple

from apps.journal.events import Event
from apps.journal.models import Entry
from apps.tenancy.models import Company
from apps.tenancy.scoping import current_company_id

EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)


class Period(NamedTuple):
    """Whole days in the time zone of the company in scope, both included. None leaves that side open."""

    first_day: date | None = None
    last_day: date | None = None

    def seqs(self) -> tuple[int, int]:
        """The first and the last entry. With no entry in the period, the last is one less than the first."""
        zone = Company.objects.get(pk=current_company_id()).zone
        newest = Entry.objects.order_by("-seq").values_list("seq", flat=True).first() or 0

        def day_of(seq: int) -> date:
            return (
                Entry.objects.filter(seq__gte=seq)
                .order_by("seq")
                .values_list("at", flat=True)[0]
                .astimezone(zone)
                .date()
            )

        every = range(1, newest + 1)
        before = _with_its_click(bisect_left(every, self.first_day, key=day_of)) if self.first_day else 0
        last = _with_its_click(bisect_right(every, self.last_day, key=day_of)) if self.last_day else newest
        return before + 1, max(before, last)


def _with_its_click(seq: int) -> int:
    """On screen a call and its click are one act, even if midnight falls between their entries."""
    return seq + Entry.objects.filter(seq=seq + 1, event=Event.CLICK, outcome="do").exists()
