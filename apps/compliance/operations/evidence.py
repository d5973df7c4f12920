from typing import Any, Self

from django.utils.translation import gettext_lazy as _
from pydantic import model_validator

from apps.compliance.exports.acceptances import (
    AcceptanceFilter,
    AcceptanceRecord,
    Force,
    acceptance_table,
    ids_in_force,
)
from apps.compliance.exports.journal import STORED, EntryRecord, JournalFilter, journal_table
from apps.core.paging import after, page
from apps.gate.arguments import Day, Id, ListArguments, Listing
from apps.gate.decision import Need
from apps.gate.operation import Call, Read, register
from apps.grants.vocabulary import EVIDENCE
from apps.journal.period import EARLIEST, LATEST
from apps.tenancy.roles import Product, Right

READING_EVIDENCE = Need(scopes=(EVIDENCE,), right=Right.EXPORT_EVIDENCE, despite_stop=True)


class PeriodArguments(ListArguments):
    first_day: Day | None = None
    """From this day, in the company's time zone."""
    last_day: Day | None = None
    """Up to and including this day."""
    product: Product | None = None
    """Only what concerns this product."""

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        if not EARLIEST <= (self.first_day or EARLIEST) <= (self.last_day or LATEST) <= LATEST:
            raise ValueError(f"first_day and last_day must be in order, between {EARLIEST} and {LATEST}")
        return self

    def filters(self) -> dict[str, Any]:
        return self.model_dump(exclude={"cursor", "limit"})


class AcceptanceArguments(PeriodArguments):
    member_id: Id | None = None
    """Only those that this member accepted."""
    status: Force | None = None
    """Only those in force, or only those superseded."""


@register
class ListAcceptances(Read[AcceptanceArguments]):
    """List the warnings that the company's Admins accepted, newest first, each with its exact text. Use it to show who
    let an AI do what, and what they had read. Free and immediate."""

    name = "evidence_list_acceptances"
    title = _("List the acceptances")
    route = "GET evidence/acceptances"
    arguments = AcceptanceArguments
    result = Listing[AcceptanceRecord]
    need = READING_EVIDENCE
    counts_daily = False

    def read(self, call: Call, arguments: AcceptanceArguments) -> Listing[AcceptanceRecord]:
        in_force = ids_in_force()
        found = page(AcceptanceFilter(**arguments.filters()).acceptances(in_force), arguments.cursor, arguments.limit)
        items = [AcceptanceRecord(**each) for each in acceptance_table(found.items, in_force).objects()]
        return Listing[AcceptanceRecord](items=items, next_cursor=found.next_cursor)


class JournalArguments(PeriodArguments):
    connection_id: Id | None = None
    """Only the entries about this connection."""


@register
class ListJournal(Read[JournalArguments]):
    """List the company's journal, newest first: every call, refusal, click and change of rights. Use it for an audit,
    or to copy the journal elsewhere. Free and immediate."""

    name = "evidence_list_journal"
    title = _("List the journal")
    route = "GET evidence/journal"
    arguments = JournalArguments
    result = Listing[EntryRecord]
    need = READING_EVIDENCE
    counts_daily = False

    def read(self, call: Call, arguments: JournalArguments) -> Listing[EntryRecord]:
        wanted = JournalFilter(**arguments.filters())
        first, last = wanted.period.seqs()
        rows = after(wanted.entries(), arguments.cursor, "seq").filter(seq__gte=first)
        if not arguments.cursor or int(arguments.cursor) > last:
            rows = wanted.entries().filter(seq__range=(first, last))
        found = page(rows.values_list(*STORED, named=True), None, arguments.limit, by="seq")
        items = [EntryRecord(**each) for each in journal_table(found.items).objects()]
        return Listing[EntryRecord](items=items, next_cursor=found.next_cursor)
