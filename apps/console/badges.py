"""States and the journal's outcomes, in words and colours."""

from typing import TYPE_CHECKING, NamedTuple

from django.utils.translation import gettext_lazy as _

from apps.console.progress import is_partly_done
from apps.core.refusal import Code
from apps.gate.answer import Status
from apps.gate.models import Action, Decision, State
from apps.jobs.models import JobState
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Badge(NamedTuple):
    label: "StrOrPromise"
    tone: str = ""


_STATE_LABELS = dict(JobState.choices) | dict(State.choices)
_STATE_TONES: dict[str, str] = {
    State.PENDING: "warning",
    State.QUEUED: "info",
    JobState.SENDING: "info",
    State.HELD: "warning",
    State.DONE: "success",
    State.FAILED: "danger",
    State.UNKNOWN: "danger",
}
_ANSWERS = {
    Status.DONE: Badge(_("Done"), "success"),
    Status.QUEUED: Badge(_("Put in the queue")),
    Status.PENDING: Badge(_("Sent for approval")),
    "dry_run": Badge(_("Trial only")),
}
_REFUSALS: dict[str, "StrOrPromise"] = {
    Code.INVALID_ARGUMENTS: _("Refused: badly formed request"),
    Code.UNAUTHENTICATED: _("Refused: the connection has ended"),
    Code.FORBIDDEN: _("Refused: not allowed"),
    Code.SCOPE_MISSING: _("Refused: outside its scopes"),
    Code.STOPPED: _("Refused: the AI was stopped"),
    Code.POLICY_OFF: _("Refused: turned off"),
    Code.SECOND_FACTOR_REQUIRED: _("Refused: no second factor"),
    Code.SECOND_FACTOR_WRONG: _("Refused: wrong code"),
    Code.NOT_FOUND: _("Refused: not found"),
    Code.METHOD_NOT_ALLOWED: _("Refused: badly formed request"),
    Code.CONFLICT: _("Refused: no longer possible"),
    Code.IDEMPOTENCY_CONFLICT: _("Refused: a retry that differs"),
    Code.NOT_CONFIGURED: _("Refused: not set up"),
    Code.REJECTED: _("Refused: already rejected"),
    Code.EXPIRED: _("Refused: past the deadline"),
    Code.STALE: _("Refused: things had changed"),
    Code.CANCELLED: _("Refused: already cancelled"),
    Code.FAILED: _("Refused: already failed"),
    Code.OUTCOME_UNKNOWN: _("Refused: may already be done"),
    Code.TOO_LARGE: _("Refused: too large"),
    Code.RATE_LIMITED: _("Refused: too many calls"),
    Code.CAP_EXCEEDED: _("Refused: over the daily cap"),
    Code.TOO_MANY_PENDING: _("Refused: too many already wait"),
    Code.BUSY: _("Refused: the server was busy"),
    Code.UNAVAILABLE: _("Refused: service unavailable"),
}


def state_badge(state: str) -> Badge:
    """Of an action or a job."""
    return Badge(_STATE_LABELS[state], _STATE_TONES.get(state, ""))


def action_badge(action: Action) -> Badge:
    return Badge(_("Done in part"), "warning") if is_partly_done(action) else state_badge(action.current_state)


def outcome_badge(entry: Entry) -> Badge | None:
    if entry.kind == Kind.REFUSALS:
        return Badge(_REFUSALS.get(entry.outcome, _("Refused")), "danger")
    if entry.event == Event.CALL:
        return _ANSWERS[entry.outcome]
    if entry.event == Event.CLICK:
        return Badge(Decision(entry.outcome).label)
    return state_badge(entry.outcome) if entry.event == Event.OUTCOME else None
