"""The second half of a changing call: plan, click or alone, caps, run. All of it under the company's lock."""

import secrets
from typing import Any, Literal

from apps.core.canonical import digest
from apps.core.crypto import keyed_hash
from apps.core.refusal import Code, Refusal
from apps.gate import actions, caps, refusals
from apps.gate.answer import Answer, Status
from apps.gate.arguments import ChangeArguments, Result
from apps.gate.counters import day_of
from apps.gate.decision import Decider, Facts, Outcome, Verdict, decide
from apps.gate.models import PENDING_FOR, Action, State
from apps.gate.operation import Call, Change, Plan
from apps.gate.repeats import earlier_action
from apps.grants.models import Policy
from apps.grants.vocabulary import PLAIN_SCRIPT, SENSITIVE

UNGOVERNED = Verdict(Outcome.RUN, Decider.OPERATION)


class Cost(Result):
    units: int
    credits: int


class Forecast(Result):
    """The result of a dry run."""

    dry_run: Literal[True]
    would: Literal["run", "wait", "refuse", "repeat"]
    level: Decider | None = None
    """Which level decided."""
    cost: Cost | None = None
    left: dict[str, int] | None = None
    """What is left of today's cap, at each level."""
    code: Code | None = None
    message: str | None = None
    details: dict[str, Any] | None = None
    action_id: str | None = None
    """The earlier action that this call would repeat."""


class Request:
    def __init__(self, call: Call, operation: Change[Any, Any], arguments: ChangeArguments) -> None:
        self.call = call
        self.operation = operation
        self.arguments = arguments
        self.stored = arguments.stored()
        # Keyed, so that both can outlive an erasure: a retry must still be recognised afterwards.
        self.fingerprint = keyed_hash("request", digest([operation.name, arguments.essence()]))
        self.key = arguments.idempotency_key and keyed_hash("idempotency", arguments.idempotency_key)

    def repeat(self) -> Answer | None:
        action = earlier_action(self.call, self.fingerprint, self.key, self.operation.effect in SENSITIVE)
        if action is None:
            return None
        answer = Answer.of(action, repeat=True)
        if not self.arguments.dry_run:
            return answer
        would = Outcome.REFUSE.value if answer.refusal else "repeat"
        return _forecast(would, answer.refusal, action_id=action.id)

    def answer(self) -> Answer:
        call, standing = self.call, self.call.standing
        try:
            plan = self.operation.plan(call, self.arguments)
        except Refusal as refusal:
            if not self.arguments.dry_run:
                raise
            return _forecast(Outcome.REFUSE.value, refusal, level=Decider.OPERATION.value)
        facts = self._facts(plan) if standing and self.operation.product else None
        verdict = decide(facts) if facts else UNGOVERNED
        refused = None
        if facts and verdict.outcome == Outcome.REFUSE:
            refused = refusals.not_allowed(verdict, facts, call.now, call.connection.time_zone)
        if self.arguments.dry_run:
            cost = {"units": plan.units, "credits": plan.credits}
            left = facts.left if facts else None
            return _forecast(verdict.outcome.value, refused, level=verdict.decider.value, cost=cost, left=left)
        if refused:
            raise refused
        action = self._action(plan, facts, verdict)
        action.digest = actions.digest_of(action, plan)
        if verdict.outcome == Outcome.WAIT:
            action.expires_at = call.now + PENDING_FOR[action.product]
        else:
            actions.run(action, call, plan)
            if facts:
                caps.charge(action, facts, day_of(call.now, call.connection.time_zone))
        action.save(force_insert=True)
        return Answer.of(action)

    def _facts(self, plan: Plan[Any]) -> Facts:
        standing, product, effect = self.call.connection, self.operation.product, self.operation.effect
        today = day_of(self.call.now, standing.time_zone)
        in_product, by_connection = caps.used(product, standing.connection_id, effect, today)
        return Facts(
            effect=effect.value,
            units=plan.units,
            always_reviewed=plan.always_reviewed,
            ask_approval=self.arguments.ask_approval,
            scope_acceptance=standing.acceptances.get(self.operation.scope, ""),
            policy=Policy.of(product).rule(effect),
            connection=standing.rule(effect),
            used_in_product=in_product,
            used_by_connection=by_connection,
            waiting=len(actions.waiting_in(product, self.call.now)),
            plain_script_acceptance=standing.acceptances.get(PLAIN_SCRIPT, ""),
        )

    def _action(self, plan: Plan[Any], facts: Facts | None, verdict: Verdict) -> Action:
        actor, operation = self.call.actor, self.operation
        return Action(
            company_id=actor.company_id,
            member_id=actor.member_id or "",
            connection_id=actor.connection_id,
            operation=operation.name,
            product=str(operation.product),
            effect=operation.effect.value,
            arguments=self.stored,
            fingerprint=self.fingerprint,
            idempotency_key=self.key,
            payload=plan.payload.model_dump(mode="json"),
            salt=secrets.token_hex(16),
            units=plan.units,
            credits=plan.credits,
            inputs=facts.as_record() if facts else None,
            decider=verdict.decider.value if facts else "",
            state=State.PENDING,
            created_at=self.call.now,
            changed_at=self.call.now,
        )


def _forecast(would: Any, refusal: Refusal | None, **known: Any) -> Answer:
    if refusal:
        known |= {"code": refusal.code, "message": refusal.message, "details": refusal.details}
    forecast = Forecast(dry_run=True, would=would, **known)
    return Answer(Status.DONE, forecast.model_dump(mode="json", exclude_none=True), dry_run=True)
