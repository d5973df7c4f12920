"""Retries are safe: a request that was already made gets that request's outcome."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.models import Action, State
from apps.gate.operation import Call
from apps.tenancy.compiled import Compiled

KEY_LASTS = timedelta(hours=24)
REJECTION_LASTS = timedelta(hours=24)
RECENT = timedelta(minutes=10)


def earlier_action(call: Call, fingerprint: str, key: str | None, sensitive: bool) -> Action | None:
    connection_id, now = call.actor.connection_id, call.now
    for action in _with_key(call.actor.member_id or "", key, now - KEY_LASTS) if key else ():
        if action.connection_id == connection_id:
            if action.fingerprint != fingerprint:
                sentence = _("This idempotency key was already used with other arguments. Use a new key.")
                raise Refusal(Code.IDEMPOTENCY_CONFLICT, sentence, action_id=action.id)
            return action
    if connection_id is None:
        return None
    identical = _rejected(connection_id, fingerprint, now - REJECTION_LASTS)
    if sensitive and not key:
        identical += _under_way_or_just_done(connection_id, fingerprint, now, now - RECENT)
    return max(identical, key=lambda action: action.id, default=None)


@Compiled
def _with_key(member_id: str, key: str, since: datetime) -> QuerySet[Action]:
    return Action.objects.filter(member_id=member_id, idempotency_key=key, created_at__gt=since)


@Compiled
def _rejected(connection_id: str, fingerprint: str, since: datetime) -> QuerySet[Action]:
    return _identical(connection_id, fingerprint).filter(state=State.REJECTED, changed_at__gt=since)


@Compiled
def _under_way_or_just_done(connection_id: str, fingerprint: str, now: datetime, since: datetime) -> QuerySet[Action]:
    return _identical(connection_id, fingerprint).filter(
        Q(state=State.PENDING, expires_at__gt=now)
        | Q(state__in=[State.QUEUED, State.HELD, State.UNKNOWN])
        | Q(state=State.DONE, changed_at__gt=since)
    )


def _identical(connection_id: str, fingerprint: str) -> QuerySet[Action]:
    return Action.objects.filter(connection_id=connection_id, fingerprint=fingerprint)
