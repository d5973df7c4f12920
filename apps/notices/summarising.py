"""Each morning after a day on which an AI called, every Admin gets one summary. Missed days are caught up."""

from datetime import date, timedelta

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from apps.gate.counters import day_of
from apps.journal.checkpoints import latest_checkpoint
from apps.journal.models import Entry
from apps.journal.period import Period
from apps.journal.sealing import sign_checkpoint
from apps.journal.writing import lock
from apps.notices.audience import audience
from apps.notices.figures import an_ai_called, figures_of
from apps.notices.mailing import post
from apps.notices.models import Cursor, Notice, Topic
from apps.tenancy.models import Company
from apps.tenancy.scoping import across_companies, within

MORNING_HOUR = 7
DAY = timedelta(days=1)


def companies_due() -> list[str]:
    with across_companies():
        summarised = Cursor.objects.filter(pk=OuterRef("pk")).values("summarised")
        companies = Company.objects.annotate(summarised=Subquery(summarised)).only("time_zone", "created_at")
        return [company.id for company in companies if _day_due(company, company.summarised)]


def summarise_next_day(company_id: str) -> bool:
    """Counts with no lock, and takes it only to write. True if another day is due."""
    with within(company_id):
        cursor, _created = Cursor.objects.select_related("company").get_or_create(company_id=company_id)
        company = cursor.company
        day = _day_due(company, cursor.summarised)
        if day is None:
            return False
        first, last = Period(day, day).seqs()
        entries = Entry.objects.filter(seq__gte=first, seq__lte=last)
        figures = None
        if an_ai_called(entries):
            figures = figures_of(company, day, entries) | {"checkpoint": _checkpoint(company_id, last)}
    with lock(company_id):
        if not Cursor.objects.filter(summarised=cursor.summarised).update(summarised=day):
            return False
        if figures:
            for admin in audience(Topic.SUMMARY):
                post(Notice(member=admin, topic=Topic.SUMMARY, day=day, figures=figures))
    return _day_due(company, day) is not None


def _day_due(company: Company, summarised: date | None) -> date | None:
    day = summarised + DAY if summarised else day_of(company.created_at, company.time_zone)
    now = timezone.now().astimezone(company.zone)
    return day if (now.date(), now.hour) >= (day + DAY, MORNING_HOUR) else None


def _checkpoint(company_id: str, seq: int) -> str:
    checkpoint = latest_checkpoint()
    if checkpoint is None or checkpoint.seq < seq:
        # A broken journal gets no new one: the last good one is still worth keeping.
        sign_checkpoint(company_id)
        checkpoint = latest_checkpoint()
    return checkpoint.as_text() if checkpoint else ""
