"""Giving and ending tokens. Each change takes the company's lock, so that parallel requests come one by one."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils import timezone

from apps.grants.standing import of_connection
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.oauth.audience import audience
from apps.oauth.credentials import Secret
from apps.oauth.models import Attachment, Authorization, Token
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import across_companies

ACCESS_LIFE = timedelta(hours=1)
REFRESH_LIFE = timedelta(days=60)
GRACE = timedelta(seconds=30)


class Pair(NamedTuple):
    access: str
    refresh: str


def find_code(client: Any, code: str) -> Authorization | None:
    with across_companies():
        return Authorization.objects.filter(client=client, code_hash=Secret.CODE.hash(code)).first()


def find_token(client: Any, *, refresh: str, access: str = "") -> Token | None:
    either = Q(refresh_hash=Secret.REFRESH.hash(refresh)) | Q(access_hash=Secret.ACCESS.hash(access))
    with across_companies():
        return Token.objects.filter(either, authorization__client=client).first()


def exchange(actor: Actor, authorization_id: str, pair: Pair) -> bool:
    """A code works once. Its tokens replace the connection's earlier tokens and codes."""
    with lock(actor.company_id):
        authorization = Authorization.objects.filter(id=authorization_id).first()
        if authorization is None:
            return False
        if authorization.exchanged_at:
            _end(actor, authorization, Event.TOKENS_REUSED, reused="code")
            return False
        connection_id, now = authorization.connection_id, timezone.now()
        if authorization.code_expires_at <= now or not of_connection(actor.company_id, connection_id).is_live:
            return False
        for earlier in Authorization.objects.filter(connection_id=connection_id, id__lt=authorization.id):
            _end(actor, earlier, Event.TOKENS_REVOKED, replaced_by=authorization.id)
        authorization.exchanged_at = now
        authorization.save()
        Attachment.objects.filter(connection_id=connection_id).update(is_claimed=True)
        _store(authorization, pair)
        record(Event.TOKENS_ISSUED, actor, connection_id=connection_id, data={"authorization": authorization.id})
        return True


def refresh(actor: Actor, token_id: int, pair: Pair) -> bool:
    """Within the grace each repeat gets a pair of its own, because a hash cannot give the first pair back."""
    # Before the lock, so that waiting for it uses up no grace.
    now = timezone.now()
    with lock(actor.company_id):
        token = Token.objects.select_related("authorization").filter(id=token_id, refresh_expires_at__gt=now).first()
        if token is None or token.audience != audience():
            return False
        if token.refreshed_at and now > token.refreshed_at + GRACE:
            _end(actor, token.authorization, Event.TOKENS_REUSED, reused="refresh_token")
            return False
        if not of_connection(actor.company_id, token.connection_id).is_live:
            return False
        token.refreshed_at = token.refreshed_at or timezone.now()
        token.save(update_fields=["refreshed_at"])
        _store(token.authorization, pair)
        return True


def revoke(actor: Actor, authorization_id: str) -> None:
    """The client signs out. The connection stays, and can be reconnected."""
    with lock(actor.company_id):
        if authorization := Authorization.objects.filter(id=authorization_id).first():
            _end(actor, authorization, Event.TOKENS_REVOKED)
            Authorization.objects.filter(connection_id=authorization.connection_id, exchanged_at=None).delete()


def _store(authorization: Authorization, pair: Pair) -> None:
    now = timezone.now()
    Token.objects.create(
        authorization=authorization,
        connection_id=authorization.connection_id,
        audience=audience(),
        access_hash=Secret.ACCESS.hash(pair.access),
        access_expires_at=now + ACCESS_LIFE,
        refresh_hash=Secret.REFRESH.hash(pair.refresh),
        refresh_expires_at=now + REFRESH_LIFE,
    )


def _end(actor: Actor, authorization: Authorization, event: Event, **data: str) -> None:
    record(event, actor, connection_id=authorization.connection_id, data={"authorization": authorization.id, **data})
    authorization.delete()
