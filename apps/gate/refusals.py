"""The sentences of the gate's own refusals: what happened, and who can change it."""

from datetime import datetime

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.counters import next_midnight, seconds_until
from apps.gate.decision import MAX_WAITING, Decider, Facts, Need, Verdict


def ended() -> Refusal:
    sentence = _("This connection was revoked or has expired, or its member has left. Make a new one.")
    return Refusal(Code.UNAUTHENTICATED, sentence)


def not_admitted(code: Code, need: Need) -> Refusal:
    if code == Code.UNAUTHENTICATED:
        return ended()
    if code == Code.STOPPED:
        return Refusal(code, _("This AI has been stopped. Do not retry: only an Admin can resume it."))
    if code == Code.SCOPE_MISSING:
        sentence = _(
            "This connection lacks the scope %(scope)s. Its member can ask for it on the connection's page. "
            "If they already have, it works once an Admin accepts."
        )
        return Refusal(code, sentence, scope=need.scopes[0])
    return Refusal(code, _("The member's role or products do not allow this. An Admin can change them."))


def not_allowed(verdict: Verdict, facts: Facts, now: datetime, time_zone: str) -> Refusal:
    if verdict.code == Code.POLICY_OFF:
        return Refusal(verdict.code, _("The company has turned this off for every AI. Only an Admin can turn it on."))
    if verdict.code == Code.TOO_MANY_PENDING:
        sentence = _("%(limit)s actions already wait in this product. Ask a person to decide some, then call again.")
        return Refusal(verdict.code, sentence, limit=MAX_WAITING)
    midnight = next_midnight(now, time_zone)
    return Refusal(
        Code.CAP_EXCEEDED,
        _(
            "Nothing was done: this needs %(needed)s, and %(left)s of today's cap of %(cap)s is left. The cap resets "
            "at %(resets_at)s. Call again with ask_approval: true to send it to a person instead."
        ),
        level=verdict.decider.value,
        cap=(facts.policy if verdict.decider == Decider.POLICY else facts.connection).cap,
        left=facts.left[verdict.decider],
        needed=facts.units,
        resets_at=midnight.isoformat(),
        retry_after=seconds_until(midnight, now),
    )
