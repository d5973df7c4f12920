"""How long personal details are kept, and erasing those that are older."""

from calendar import monthrange
from datetime import datetime
from itertools import takewhile

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.hooks import Hook
from apps.core.refusal import Code, Refusal
from apps.journal.acting import acting
from apps.journal.erasing import BATCH, blank
from apps.journal.events import Event
from apps.journal.models import Entry, Head, Mention
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company
from apps.tenancy.roles import Right

MIN_MONTHS = 6
MAX_MONTHS = 120

# Erases up to a batch of copies from before this time, under the lock, and says how many.
older_than: Hook[[datetime], int] = Hook()


def cutoff(months: int) -> datetime:
    now = timezone.now()
    year, month = divmod(now.year * 12 + now.month - 1 - months, 12)
    return now.replace(year=year, month=month + 1, day=min(now.day, monthrange(year, month + 1)[1]))


def set_retention(actor: Actor, months: int, *, confirmed: bool = False) -> None:
    with acting(actor, Right.MANAGE) as member:
        before = member.company.retention_months
        if not MIN_MONTHS <= months <= MAX_MONTHS:
            sentence = _("Choose between %(least)s and %(most)s months.")
            raise Refusal(Code.INVALID_ARGUMENTS, sentence, least=MIN_MONTHS, most=MAX_MONTHS)
        if months < before and not confirmed:
            raise Refusal(Code.CONFLICT, _("A shorter period erases details for good. Tick the box to confirm."))
        if months != before:
            Company.objects.filter(pk=actor.company_id).update(retention_months=months)
            record(Event.RETENTION_CHANGED, actor, data={"months_before": before, "months": months})


def erase_what_is_due(company_id: str) -> None:
    while True:
        with lock(company_id):
            # Read for each batch, so that an Admin who lengthens the period saves what is left.
            months = Company.objects.values_list("retention_months", flat=True).get(pk=company_id)
            if not any(older_than(cutoff(months))):
                return


@older_than.register
def _entries(moment: datetime) -> int:
    done = Head.objects.values_list("erased_through", flat=True).get()
    following = Entry.objects.filter(seq__gt=done).order_by("seq").values_list("seq", "at")[:BATCH]
    due = [seq for seq, _at in takewhile(lambda entry: entry[1] < moment, following)]
    if due:
        blank(Entry.objects.filter(seq__range=(due[0], due[-1])))
        Mention.objects.filter(seq__range=(due[0], due[-1])).delete()
        Head.objects.update(erased_through=due[-1])
    return len(due)
