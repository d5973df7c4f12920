"""The life of an action, under the company's lock."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from apps.core.canonical import digest
from apps.gate.models import Action, Click, Decision, State
from apps.gate.operation import Call, Plan
from apps.jobs.models import JobState
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor
from apps.tenancy.compiled import Compiled
from apps.tenancy.models import Member


def waiting(now: datetime | None = None) -> QuerySet[Action]:
    return Action.objects.filter(state=State.PENDING, expires_at__gt=now or timezone.now())


@Compiled
def waiting_in(product: str, now: datetime) -> QuerySet[Action, Any]:
    return waiting(now).filter(product=product).values("id")


def digest_of(action: Action, plan: Plan[Any]) -> str:
    return digest([action.salt, action.fingerprint, plan.payload.model_dump(mode="json"), plan.units, plan.credits])


def run(action: Action, call: Call, plan: Plan[Any]) -> None:
    """In a savepoint, so that a refusal undoes the change and keeps its journal entry. The caller saves the action."""
    call.action_id = action.id
    with lock(action.company_id):
        result = action.declared.run(call, plan.payload)
    action.result = result.model_dump(mode="json")
    action.state = State.QUEUED if call.jobs_queued else State.DONE
    action.work = {JobState.QUEUED.value: call.jobs_queued} if call.jobs_queued else {}
    action.changed_at = call.now


def end(actor: Actor, action: Action, state: State, code: str = "") -> None:
    """Closes an action that never ran."""
    action.state, action.code, action.changed_at = state, code, timezone.now()
    action.save(update_fields=["state", "code", "changed_at"])
    tell(Event.OUTCOME, actor, action, state, {"code": code} if code else {})


def add_click(actor: Actor, member: Member, action: Action, decision: Decision, ticked: str = "") -> Click:
    click = Click.objects.create(
        action=action,
        decision=decision,
        member=member,
        account=member.user.email,
        role=member.role,
        ip=actor.ip,
        at=timezone.now(),
        digest=action.digest,
        ticked=ticked,
    )
    if decision in (Decision.DO, Decision.APPROVE, Decision.RELEASE):
        action.click_id = click.id
    data = {"click": click.id, "role": str(click.role), "digest": click.digest, "ticked": ticked}
    details = {"account": click.account} | ({"reason": action.reason} if action.reason else {})
    tell(Event.CLICK, actor, action, decision, data, details)
    return click


def tell(
    event: Event,
    actor: Actor,
    action: Action,
    outcome: str,
    data: dict[str, Any],
    details: dict[str, Any] | None = None,
) -> None:
    """Journals something that befell an action, with the state that it is left in and what it rests on."""
    grounds = {"click": action.click_id} if action.click_id else {"acceptances": action.acceptance_ids}
    record(
        event,
        actor,
        connection_id=action.connection_id,
        action_id=action.id,
        product=action.product,
        operation=action.operation,
        outcome=outcome,
        data={"state": str(action.state), "effect": action.effect, **grounds, **data},
        details=details,
    )
