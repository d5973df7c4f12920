"""Retries are safe: a request that was already made gets that request's outcome."""

from datetime import timedelta

from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.models import Action, State
from apps.gate.operation import Call

KEY_LASTS = timedelta(hours=24)
REJECTION_LASTS = timedelta(hours=24)
RECENT = timedelta(minutes=10)


def earlier_action(call: Call, fingerprint: str, key: str | None, sensitive: bool) -> Action | None:
    actor, now = call.actor, call.now
    own = Action.objects.filter(connection_id=actor.connection_id)
    if key:
        for action in own.filter(member_id=actor.member_id, idempotency_key=key, created_at__gt=now - KEY_LASTS):
            if action.fingerprint != fingerprint:
                sentence = _("This idempotency key was already used with other arguments. Use a new key.")
                raise Refusal(Code.IDEMPOTENCY_CONFLICT, sentence, action_id=action.id)
            return action
    if actor.connection_id is None:
        return None
    counts = Q(state=State.REJECTED, changed_at__gt=now - REJECTION_LASTS)
    if sensitive and not key:
        counts |= (
            Q(state=State.PENDING, expires_at__gt=now)
            | Q(state__in=[State.QUEUED, State.HELD, State.UNKNOWN])
            | Q(state=State.DONE, changed_at__gt=now - RECENT)
        )
    # Sorted here: asked to order by id, SQLite would walk all of the connection's actions.
    return max(own.filter(counts, fingerprint=fingerprint), key=lambda action: action.id, default=None)
