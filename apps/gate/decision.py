"""The gate's decisions, as pure functions of plain values, so that they can be property-tested and replayed."""

from enum import StrEnum
from typing import Any, NamedTuple

from apps.core.refusal import Code
from apps.grants.models import Stop
from apps.grants.rule import Rule
from apps.grants.standing import Standing
from apps.grants.vocabulary import PLAIN_SCRIPT, SENSITIVE, Mode
from apps.tenancy.roles import RIGHTS, Right

MAX_WAITING = 50


class Need(NamedTuple):
    """What an operation asks of its caller."""

    product: str = ""
    # Any one of them will do. None is needed if there is none.
    scopes: tuple[str, ...] = ()
    right: Right | None = None
    despite_stop: bool = False


def admit(standing: Standing, need: Need) -> Code | None:
    """Why this connection may not call at all, if so."""
    if not standing.is_live:
        return Code.UNAUTHENTICATED
    if not need.despite_stop and not standing.stops.isdisjoint((Stop.COMPANY, need.product, standing.connection_id)):
        return Code.STOPPED
    if need.scopes and not any(standing.holds(scope) for scope in need.scopes):
        return Code.SCOPE_MISSING
    return admit_member(standing.role, standing.products, need)


def admit_member(role: str, products: list[str], need: Need) -> Code | None:
    """The part that binds people and their connections alike."""
    if need.product and need.product not in products:
        return Code.FORBIDDEN
    if need.right and need.right not in RIGHTS[role]:
        return Code.FORBIDDEN
    return None


class Outcome(StrEnum):
    RUN = "run"
    WAIT = "wait"
    REFUSE = "refuse"


class Decider(StrEnum):
    """The level that had the last word."""

    POLICY = "policy"
    CONNECTION = "connection"
    BOTH = "both"
    OPERATION = "operation"
    CALLER = "caller"
    QUEUE = "queue"


class Facts(NamedTuple):
    """Everything that `decide` looks at. Each action stores its own."""

    effect: str
    units: int
    always_reviewed: bool
    ask_approval: bool
    scope_acceptance: str
    policy: Rule
    connection: Rule
    used_in_product: int
    used_by_connection: int
    waiting: int
    # What spares its text the label of an AI's.
    plain_script_acceptance: str = ""

    @property
    def left(self) -> dict[str, int]:
        return {
            Decider.POLICY.value: max(0, self.policy.cap - self.used_in_product),
            Decider.CONNECTION.value: max(0, self.connection.cap - self.used_by_connection),
        }

    @property
    def acceptances(self) -> list[str]:
        """Those that an action running alone on these facts rests on."""
        of_levels = (each for rule in (self.policy, self.connection) for each in rule.acceptances)
        return sorted({self.scope_acceptance, self.plain_script_acceptance, *of_levels} - {""})

    def as_record(self) -> dict[str, Any]:
        return self._asdict() | {"policy": self.policy._asdict(), "connection": self.connection._asdict()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Facts":
        rules: dict[str, Any] = {level: Rule(**record[level]) for level in ("policy", "connection")}
        return cls(**record | rules)


class Verdict(NamedTuple):
    outcome: Outcome
    decider: Decider
    code: Code | None = None


def decide(facts: Facts) -> Verdict:
    """Whether an admitted call runs now, waits for a person, or is refused."""
    if facts.policy.mode == Mode.OFF:
        return Verdict(Outcome.REFUSE, Decider.POLICY, Code.POLICY_OFF)
    if reviewer := _who_wants_a_click(facts):
        if facts.waiting >= MAX_WAITING:
            return Verdict(Outcome.REFUSE, Decider.QUEUE, Code.TOO_MANY_PENDING)
        return Verdict(Outcome.WAIT, reviewer)
    left = facts.left
    tightest = min(left, key=left.__getitem__)
    if facts.units > left[tightest]:
        return Verdict(Outcome.REFUSE, Decider(tightest), Code.CAP_EXCEEDED)
    return Verdict(Outcome.RUN, Decider.BOTH)


def _who_wants_a_click(facts: Facts) -> Decider | None:
    if facts.always_reviewed:
        return Decider.OPERATION
    if not _lets_run_alone(facts.policy, facts.effect):
        return Decider.POLICY
    if not _lets_run_alone(facts.connection, facts.effect):
        return Decider.CONNECTION
    if facts.effect in SENSITIVE and not facts.scope_acceptance:
        return Decider.CONNECTION
    if facts.ask_approval:
        return Decider.CALLER
    return None


def _lets_run_alone(rule: Rule, effect: str) -> bool:
    return rule.mode == Mode.ALONE and (effect not in SENSITIVE or bool(rule.mode_acceptance))


def still_alone(then: Facts, standing: Standing, scope: str, policy: Rule) -> bool:
    """Whether what let an action run alone is in force still. A setting closed and opened again is another one."""
    if standing.acceptances.get(scope, "") != then.scope_acceptance:
        return False
    if then.plain_script_acceptance not in ("", standing.acceptances.get(PLAIN_SCRIPT)):
        return False
    return all(
        now.mode == Mode.ALONE and now.mode_acceptance == before.mode_acceptance
        for now, before in ((policy, then.policy), (standing.rule(then.effect), then.connection))
    )
