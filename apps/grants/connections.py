"""The life of a connection."""

from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.canonical import timestamp
from apps.core.refusal import Code, Refusal
from apps.core.text import one_line
from apps.grants import keys
from apps.grants.access import may_tighten, visible_connections
from apps.grants.changing import Changed, change_settings, save_as
from apps.grants.models import Connection, Stop
from apps.grants.vocabulary import FIRST_CONNECTION_CAPS, SENSITIVE_SCOPES, Settings, first_settings, scopes_open_to
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.tenancy.actor import Actor, forbidden, rights_changed
from apps.tenancy.models import Member
from apps.tenancy.scoping import find


def create_connection(
    actor: Actor, name: str, wanted: Settings, expires_at: datetime | None = None
) -> tuple[Connection, Changed]:
    """It works at once with its plain scopes. Whatever else is `wanted` goes the way of any other change."""
    if expires_at and expires_at <= timezone.now():
        raise Refusal(Code.INVALID_ARGUMENTS, _("Choose an expiry date in the future."))
    with acting(actor) as member:
        _refuse_if_stopped_by_another(member)
        plain = set(scopes_open_to(member.role, member.open_products)) - SENSITIVE_SCOPES
        settings = first_settings(FIRST_CONNECTION_CAPS) | {scope: True for scope in plain if wanted.get(scope) is True}
        connection = Connection(member=member, name=one_line(name, 80), settings=settings, expires_at=expires_at)
        save_as(member, connection)
        record(
            Event.CONNECTION_CREATED,
            actor,
            connection_id=connection.id,
            data={"settings": settings, "expires_at": timestamp(expires_at) if expires_at else None},
            details={"name": connection.name},
        )
        changed = change_settings(actor, {connection.id: wanted})
        connection.refresh_from_db()
        return connection, changed


def create_with_key(
    actor: Actor, name: str, wanted: Settings, expires_at: datetime | None = None
) -> tuple[Connection, Changed, str]:
    with acting(actor) as member:
        connection, changed = create_connection(actor, name, wanted, expires_at)
        return connection, changed, _issue_key(actor, member, connection, Event.KEY_ISSUED)


def may_rotate(member: Member, connection: Connection) -> bool:
    """Only its own member: whoever holds the key acts in that member's name."""
    return connection.member_id == member.id and bool(connection.key_id) and not connection.has_ended


def rotate_key(actor: Actor, connection_id: str) -> str:
    """The old key stops working at once. The connection keeps its stop, its counters and its actions."""
    with acting(actor) as member:
        connection = find(visible_connections(member), connection_id)
        if not may_rotate(member, connection):
            raise Refusal(Code.FORBIDDEN, _("Only its own member can replace the key of a working connection."))
        return _issue_key(actor, member, connection, Event.KEY_ROTATED)


def revoke_connection(actor: Actor, connection_id: str) -> None:
    with acting(actor) as member:
        connection = find(visible_connections(member), connection_id)
        if not may_tighten(member, connection):
            raise forbidden()
        if connection.revoked_at is None:
            connection.revoked_at = timezone.now()
            save_as(member, connection)
            record(Event.CONNECTION_REVOKED, actor, connection_id=connection.id)
            rights_changed(actor)


def _issue_key(actor: Actor, member: Member, connection: Connection, event: Event) -> str:
    key = keys.new_key()
    connection.key_id, connection.key_hash = keys.key_id(key), keys.key_hash(key)
    save_as(member, connection)
    record(event, actor, connection_id=connection.id, data={"key_id": connection.key_id})
    return key


def _refuse_if_stopped_by_another(member: Member) -> None:
    own = Connection.objects.filter(member=member).values("id")
    if Stop.objects.filter(target__in=own).exclude(member=member).exists():
        sentence = _("Someone stopped one of your connections. An Admin must resume it before you can make a new one.")
        raise Refusal(Code.STOPPED, sentence)
