"""The one way in, for pages, REST and MCP.

The order is: credential, stop, rate, scope and rights, arguments, repeats, prepare, plan, click or alone, caps, run.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.utils import timezone

from apps.core.refusal import Code, Refusal
from apps.core.slow import slow_work
from apps.gate import actions, counters, rates
from apps.gate.answer import Answer, Status
from apps.gate.arguments import Arguments, ChangeArguments, parse
from apps.gate.decision import admit, admit_member
from apps.gate.models import Decision
from apps.gate.operation import Call, Change, Operation, Read
from apps.gate.refusals import not_admitted
from apps.gate.requesting import Request
from apps.grants import standing as standings
from apps.grants.standing import Standing
from apps.grants.vocabulary import SENSITIVE
from apps.journal.acting import active_member
from apps.journal.events import Event
from apps.journal.writing import HEAD_IS_HELD, Fields, lock, record, record_at_once
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import within

T = TypeVar("T")

# A connection that is shut out gets this answer whatever its rate, and uses none of its company's daily calls.
SHUT_OUT = (Code.UNAUTHENTICATED, Code.STOPPED)


def perform(actor: Actor, operation: Operation[Any], received: object, standing: Standing | None = None) -> Answer:
    """Answers with a refusal, never raises one.

    `received` is the raw arguments, or the door's `Refusal` if it could not read them.
    `standing` is the connection's, if the door has just read it.
    """
    if actor.connection_id and standing is None:
        standing = standings.of_connection(actor.company_id, actor.connection_id)
    with within(actor.company_id):
        return _Visit(Call(actor, timezone.now(), standing), operation, received).answer()


class _Passed(Exception):
    """Rolls back a screening that found nothing."""


class _Visit:
    def __init__(self, call: Call, operation: Operation[Any], received: object) -> None:
        self.call = call
        self.operation = operation
        # Read early so that the journal can say what a refused call was trying; its faults are told in their turn.
        self.arguments: Arguments | Refusal = (
            received if isinstance(received, Refusal) else _caught(lambda: parse(operation.arguments, received))
        )
        self.request: Request | None = None
        if isinstance(operation, Change) and isinstance(self.arguments, ChangeArguments):
            self.request = Request(call, operation, self.arguments)
        self.over_rate = False

    def answer(self) -> Answer:
        if self.operation.prepares:
            if early := self._screen_beforehand():
                return early
            self.call.prepared = _caught(self._prepare)
        if isinstance(self.operation, Read):
            return self._count_and_journal(_answered(self._read))
        with lock(self.call.actor.company_id):
            return self._journal(_answered(self._change))

    def _screen_beforehand(self) -> Answer | None:
        """Spares an outside service the calls that would be refused. One that passes is counted afterwards."""
        with suppress(_Passed), lock(self.call.actor.company_id):
            early = _answered(self._screen)
            if early is None:
                raise _Passed
            return self._journal(early)
        return None

    def _count_and_journal(self, answer: Answer) -> Answer:
        """A read takes the lock only for this. If it is one too many, its result is dropped."""
        actor, standing = self.call.actor, self.call.standing
        if standing is None:
            return answer

        def counting() -> tuple[str, list[Any]]:
            asks = rates.asks_of_a_call(standing, timezone.now(), self.operation.counts_daily)
            return counters.taking(actor.company_id, asks, HEAD_IS_HELD)

        if not answer.refusal and record_at_once(Event.CALL, actor, counting, **self._entry(answer)):
            standings.note_use(standing, self.call.now)
            return answer
        with lock(actor.company_id):
            self.call.now = timezone.now()
            return self._journal(self._count(answer.refusal) or answer)

    def _prepare(self) -> Any:
        with slow_work():
            return self.operation.prepare(self.call, self._valid_arguments())

    def _read(self) -> Answer:
        assert isinstance(self.operation, Read)
        if refusal := self._not_admitted():
            raise refusal
        self._require_prepared()
        result = self.operation.read(self.call, self._valid_arguments())
        return Answer(Status.DONE, result.model_dump(mode="json"))

    def _change(self) -> Answer:
        if early := self._screen():
            return early
        self._require_prepared()
        assert self.request
        return self.request.answer()

    def _screen(self) -> Answer | None:
        """Under the lock, on rights read anew: everything that comes before `prepare`."""
        actor = self.call.actor
        self.call.now = timezone.now()
        if actor.connection_id:
            self.call.standing = standings.of_connection(actor.company_id, actor.connection_id)
        refusal = self._not_admitted()
        if limited := self._count(refusal):
            return limited
        if refusal:
            raise refusal
        self._valid_arguments()
        return self.request.repeat() if self.request else None

    def _not_admitted(self) -> Refusal | None:
        need = self.operation.need
        if self.call.standing:
            code = admit(self.call.standing, need)
        else:
            member = active_member(self.call.actor)
            code = admit_member(member.role, member.open_products, need)
        return not_admitted(code, need) if code else None

    def _count(self, refusal: Refusal | None) -> Answer | None:
        standing = self.call.standing
        if standing is None:
            return None
        shut_out = refusal is not None and refusal.code in SHUT_OUT
        limited = rates.count_call(standing, self.call.now, self.operation.counts_daily and not shut_out)
        self.over_rate = limited is not None
        return Answer.refused(limited) if limited and not shut_out else None

    def _valid_arguments(self) -> Arguments:
        if isinstance(self.arguments, Refusal):
            raise self.arguments
        return self.arguments

    def _require_prepared(self) -> None:
        if isinstance(self.call.prepared, Refusal):
            raise self.call.prepared

    def _journal(self, answer: Answer) -> Answer:
        actor, standing, action = self.call.actor, self.call.standing, answer.action
        if standing:
            if self.over_rate and not rates.is_first_of_flood(standing, self.call.now):
                return answer
            if standing.is_live:
                standings.note_use(standing, self.call.now)
        record(Event.CALL, actor, **self._entry(answer))
        if action and not answer.repeat and standing is None and action.effect in SENSITIVE:
            actions.add_click(actor, active_member(actor), action, Decision.DO)
            action.save(update_fields=["click_id"])
        return answer

    def _entry(self, answer: Answer) -> Fields:
        details: dict[str, Any] = {}
        if isinstance(self.arguments, Arguments):
            details["arguments"] = self.request.stored if self.request else self.arguments.stored()
        if answer.refusal and answer.refusal.details:
            details["refusal"] = answer.refusal.details
        return Fields(
            action_id=answer.action.id if answer.action else None,
            product=self.operation.product,
            operation=self.operation.name,
            outcome=answer.outcome,
            data=_chained(answer),
            details=details,
        )


def _chained(answer: Answer) -> dict[str, Any]:
    action = answer.action
    if answer.dry_run:
        return {"would": answer.result["would"]}
    if action is None:
        return {}
    if answer.repeat:
        return {"repeat": True, "state": action.current_state.value}
    return {
        "state": str(action.state),
        "effect": action.effect,
        "units": action.units,
        "credits": action.credits,
        "digest": action.digest,
        "inputs": action.inputs,
        "decider": action.decider,
        "acceptances": action.acceptance_ids,
    }


def _caught(step: Callable[[], T]) -> T | Refusal:
    try:
        return step()
    except Refusal as refusal:
        return refusal


def _answered(step: Callable[[], T]) -> T | Answer:
    outcome = _caught(step)
    return Answer.refused(outcome) if isinstance(outcome, Refusal) else outcome
