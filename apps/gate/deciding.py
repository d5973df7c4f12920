"""A person's click on a pending, held or unknown action."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.core.slow import slow_work
from apps.gate import actions
from apps.gate.access import may_decide, visible_actions
from apps.gate.arguments import parse
from apps.gate.authority import lapse
from apps.gate.models import Action, Decision, State
from apps.gate.operation import Call, Plan
from apps.grants import standing as standings
from apps.jobs.models import UNSENT, Job, JobState
from apps.jobs.outcomes import explain, sentence
from apps.jobs.queue import move
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import lock
from apps.tenancy.actor import Actor, forbidden, require
from apps.tenancy.models import Member
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find, within

MAX_REASON = 1000
# At the click, these mean that what the card showed is no longer there.
GONE = (Code.NOT_FOUND, Code.NOT_CONFIGURED, Code.INVALID_ARGUMENTS)

explain(
    changed=_("The content, recipients or price changed after the request. Nothing was done."),
    cancelled=_("A person cancelled it before it left."),
    checked=_("Its outcome was unknown, and a person checked it."),
)


def approve(actor: Actor, action_id: str, ticked: bool = False) -> Action:
    """Runs the stored arguments once. The action comes back `stale` if what they would do has changed."""
    prepared = _prepare(actor, action_id)
    with _deciding(actor, action_id, State.PENDING) as (member, action):
        _require_authority(action)
        operation = action.declared
        if operation.tick and not ticked:
            raise Refusal(Code.INVALID_ARGUMENTS, _("Tick “%(tick)s” to approve."), tick=str(operation.tick))
        call = _replay(actor, action, prepared)
        plan = _same_plan(action, call)
        if plan is None:
            actions.end(actor, action, State.STALE, "changed")
        else:
            actions.run(action, call, plan)
            actions.add_click(actor, member, action, Decision.APPROVE, str(operation.tick))
            action.save()
    return action


def reject(actor: Actor, action_id: str, reason: str = "") -> Action:
    if len(reason) > MAX_REASON or "\0" in reason:
        raise Refusal(Code.INVALID_ARGUMENTS, _("Give a reason of at most %(limit)s characters."), limit=MAX_REASON)
    with _deciding(actor, action_id, State.PENDING) as (member, action):
        action.state, action.reason, action.changed_at = State.REJECTED, reason.strip(), timezone.now()
        actions.add_click(actor, member, action, Decision.REJECT)
        action.save()
    return action


def release(actor: Actor, action_id: str) -> None:
    """Held work leaves on an Admin's click, which from then on is what it rests on."""
    with _deciding(actor, action_id, State.HELD) as (member, action):
        require(member, Right.RESUME)
        _require_authority(action)
        actions.add_click(actor, member, action, Decision.RELEASE)
        action.save(update_fields=["click_id"])
        move(actor, Job.objects.filter(action_id=action.id, state=JobState.HELD), JobState.QUEUED)


def cancel(actor: Actor, action_id: str) -> None:
    """Cancels what has not left. What is in flight cannot be called back."""
    with _deciding(actor, action_id, State.HELD, State.QUEUED) as (member, action):
        unsent = Job.objects.filter(action_id=action.id, state__in=UNSENT)
        if not unsent.exists():
            raise Refusal(Code.CONFLICT, _("It is already in flight, and can no longer be cancelled."))
        actions.add_click(actor, member, action, Decision.CANCEL)
        move(actor, unsent, JobState.CANCELLED, "cancelled")


def settle(actor: Actor, action_id: str, job_id: str, happened: bool) -> None:
    """A person says what became of a job whose outcome was unknown. It is never tried again."""
    with _deciding(actor, action_id, State.UNKNOWN, State.QUEUED, State.HELD) as (member, action):
        job = Job.objects.filter(pk=find(Job.objects.filter(action_id=action.id, state=JobState.UNKNOWN), job_id).pk)
        actions.add_click(actor, member, action, Decision.HAPPENED if happened else Decision.DID_NOT_HAPPEN)
        # A person's word is no proof, so no unit is given back.
        job.update(in_doubt=True)
        move(actor, job, JobState.DONE if happened else JobState.FAILED, "checked")


@contextmanager
def _deciding(actor: Actor, action_id: str, *expected: State) -> Iterator[tuple[Member, Action]]:
    """A click that is refused changes nothing, and is journaled all the same."""
    refused = None
    with acting(actor) as member:
        action = find(visible_actions(member), action_id)
        before = action.current_state
        if not may_decide(member, action):
            refused = forbidden()
        elif before not in expected:
            words = _("Nothing was changed: this action is now “%(state)s”.")
            refused = Refusal(
                Code.EXPIRED if before == State.EXPIRED else Code.CONFLICT, words, state=str(before.label)
            )
        if refused:
            actions.tell(Event.CLICK, actor, action, refused.code, {"state": before.value})
        else:
            try:
                with lock(actor.company_id):
                    yield member, action
            except Refusal as refusal:
                refused = refusal
                actions.tell(Event.CLICK, actor, action, refused.code, {"state": before.value})
    if refused:
        raise refused


def _require_authority(action: Action) -> None:
    if code := lapse(action):
        refused_as = Code.FORBIDDEN if code == Code.UNAUTHENTICATED else code
        raise Refusal(refused_as, "%(cause)s", cause=sentence(code))


def _replay(actor: Actor, action: Action, prepared: Any = None) -> Call:
    """The call as its requester made it, with their rights of now."""
    requester = replace(actor, member_id=action.member_id, connection_id=action.connection_id)
    standing = standings.of_connection(action.company_id, action.connection_id or "")
    return Call(requester, timezone.now(), standing, prepared, approved=True)


def _prepare(actor: Actor, action_id: str) -> Any:
    """What `prepare` returns or refuses now, for an action that has such a step and could be approved."""
    with acting(actor) as member:
        action = find(visible_actions(member), action_id)
        operation = action.declared
        ready = action.current_state == State.PENDING and may_decide(member, action)
        if not (operation.prepares and ready and not lapse(action)):
            return Refusal(Code.CONFLICT, _("The settings changed during your click. Try again."))
    try:
        with within(actor.company_id), slow_work():
            return operation.prepare(_replay(actor, action), parse(operation.arguments, action.arguments))
    except Refusal as refusal:
        return refusal


def _same_plan(action: Action, call: Call) -> Plan[Any] | None:
    operation = action.declared
    try:
        if operation.prepares and isinstance(call.prepared, Refusal):
            raise call.prepared
        plan = operation.plan(call, parse(operation.arguments, action.arguments))
    except Refusal as refusal:
        if refusal.code in GONE:
            return None
        raise
    return plan if actions.digest_of(action, plan) == action.digest else None
