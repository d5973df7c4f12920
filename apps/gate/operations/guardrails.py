from typing import Annotated, Literal, Self

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from apps.gate import stopping
from apps.gate.arguments import ChangeArguments, Result
from apps.gate.decision import Need
from apps.gate.operation import Call, Change, Plan, register
from apps.grants.changes import Wanted
from apps.grants.changing import allowed_changes, change_settings
from apps.grants.vocabulary import MAX_CAP, TIGHTEN, Effect, Settings, Value, cap_of, mode_of
from apps.journal.acting import active_member
from apps.tenancy.roles import Right

TIGHTENING = Need(scopes=(TIGHTEN,), right=Right.WORK, despite_stop=True)


class GuardrailArguments(ChangeArguments):
    # Tightening and stopping never wait, so they do not offer it.
    ask_approval: SkipJsonSchema[Literal[False]] = Field(False, exclude=True)


def _target(call: Call, named: str) -> str:
    return call.connection.connection_id if named == "connection" else named


class TightenArguments(GuardrailArguments):
    target: Literal["connection", "lead", "media", "mail"]
    """Your own connection, or a product's policy for all connections. Media's is always refused."""
    effect: Literal["write", "spend", "send", "publish", "delete"]
    """The part of a scope after the colon."""
    mode: Literal["off", "click", "alone"] | None = None
    """`click` waits for a person each time. `off` refuses, and is for policies only."""
    cap: Annotated[int, Field(ge=0, le=MAX_CAP)] | None = None
    """A lower daily cap."""

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.mode is None and self.cap is None:
            raise ValueError("give a mode, a cap or both")
        return self


class Tightening(BaseModel):
    wanted: Wanted


class SettingChange(Result):
    target: str
    name: str
    before: Value
    after: Value


class Tightened(Result):
    changes: list[SettingChange]


@register
class Tighten(Change[TightenArguments, Tightening]):
    """Lower a daily cap, or make an effect wait for a click or turn it off. Free and immediate. You cannot undo it:
    only an Admin loosens a setting. Use it only when your user asks you to."""

    name = "guardrails_tighten"
    title = _("Tighten a setting")
    effect = Effect.WRITE
    route = "POST guardrails/tighten"
    arguments = TightenArguments
    result = Tightened
    need = TIGHTENING
    counts_daily = False

    def plan(self, call: Call, arguments: TightenArguments) -> Plan[Tightening]:
        asked = {mode_of(arguments.effect): arguments.mode, cap_of(arguments.effect): arguments.cap}
        settings: Settings = {name: value for name, value in asked.items() if value is not None}
        wanted = {_target(call, arguments.target): settings}
        allowed_changes(call.actor, active_member(call.actor), wanted)
        return Plan(Tightening(wanted=wanted))

    def run(self, call: Call, payload: Tightening) -> Tightened:
        changed = change_settings(call.actor, payload.wanted)
        return Tightened(changes=[SettingChange(**change.as_record()) for change in changed.tightened])


class StopArguments(GuardrailArguments):
    target: Literal["connection", "company", "lead", "media", "mail"] = "connection"
    """Your own connection, or every AI of the company or of one product."""


class Stopping(BaseModel):
    target: str


class Stopped(Result):
    target: str
    in_flight: list[str]
    """Ids of the mails or posts that were already leaving."""


@register
class StopEverything(Change[StopArguments, Stopping]):
    """Emergency stop: further calls are refused and unsent work is held. Free and immediate. You cannot undo it: only
    an Admin resumes. Use it when your user asks, or when you suspect that you are being misused."""

    name = "guardrails_stop"
    title = _("Stop everything")
    effect = Effect.WRITE
    route = "POST guardrails/stop"
    arguments = StopArguments
    result = Stopped
    need = TIGHTENING
    counts_daily = False

    def plan(self, call: Call, arguments: StopArguments) -> Plan[Stopping]:
        target = _target(call, arguments.target)
        stopping.require_may_stop(active_member(call.actor), target)
        return Plan(Stopping(target=target))

    def run(self, call: Call, payload: Stopping) -> Stopped:
        flying = stopping.stop(call.actor, payload.target)
        return Stopped(target=payload.target, in_flight=[job.subject_id for job in flying])
