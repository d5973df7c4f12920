"""The personal details that actions, clicks and jobs hold."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.gate import actions
from apps.gate.models import Action, Click, State
from apps.gate.operations.following import UNFINISHED
from apps.jobs.models import Job
from apps.jobs.outcomes import explain
from apps.journal import erasing, retention
from apps.journal.erasing import BATCH, Found, Person
from apps.journal.models import Entry
from apps.tenancy.actor import Actor

ERASED = "erased"
_CONTENT = ("arguments", "payload", "reason")

explain(erased=_("It was cancelled because the details of a person that it named were erased."))


@erasing.unsent_work.register
def _waiting(person: Person) -> list[Found]:
    return [Found(_("Requests that wait for a click"), person.named_in(actions.waiting(), *_CONTENT), _cancel)]


def _cancel(actor: Actor, ids: Sequence[str]) -> None:
    for action in Action.objects.filter(pk__in=ids):
        actions.end(actor, action, State.CANCELLED, ERASED)


@erasing.copies.register
def _copies(person: Person) -> list[Found]:
    clicks = Click.objects.filter(member_id__in=person.former_member_ids).exclude(account="")
    return [
        Found(_("Actions"), person.named_in(Action.objects.all(), *_CONTENT), _erase_with_entries),
        Found(_("Replies of mail servers"), person.named_in(Job.objects.all(), "detail"), _erase_replies),
        Found(_("Clicks, with their IP address"), list(clicks.values_list("id", flat=True)), _erase_clicks),
    ]


def _erase_with_entries(actor: Actor, ids: Sequence[str]) -> None:
    # A request may have come since the others were cancelled, and nobody can approve a blank card.
    _cancel(actor, list(actions.waiting().filter(pk__in=ids).values_list("id", flat=True)))
    _erase(ids)
    # A reason or a reply is about the person even when it does not spell their address.
    quoting = Q(details__contains='"reason":') | Q(details__contains='"detail":')
    seqs = Entry.objects.filter(action_id__in=ids).values("seq")
    erasing.blank(Entry.objects.filter(quoting, seq__in=seqs))


def _erase(ids: Sequence[str]) -> None:
    Action.objects.filter(pk__in=ids).update(arguments={}, payload={}, salt="", reason="", erased_at=timezone.now())
    Job.objects.filter(action_id__in=ids).exclude(detail="").update(detail="")


def _erase_replies(actor: Actor, ids: Sequence[str]) -> None:
    Job.objects.filter(pk__in=ids).update(detail="")


def _erase_clicks(actor: Actor, ids: Sequence[str]) -> None:
    Click.objects.filter(pk__in=ids).update(account="", ip="")


@retention.older_than.register
def _finished(moment: datetime) -> int:
    old = Action.objects.filter(past_retention=False, created_at__lt=moment).exclude(state__in=UNFINISHED)
    ids = list(old.order_by("created_at").values_list("id", flat=True)[:BATCH])
    _erase(ids)
    Click.objects.filter(action_id__in=ids).update(ip="")
    return Action.objects.filter(pk__in=ids).update(past_retention=True, fingerprint="", idempotency_key=None)
