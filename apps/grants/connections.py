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
    actor: Actor, name: str, wanted: Settings, expires_at: datetime | None = None, connection_id: str = ""
) -> tuple[Connection, Changed]:
    """It works at once with its plain scopes. Whatever else is `wanted` goes the way of any other change.

    A `connection_id` drawn beforehand makes a second try a conflict instead of a second connection.
    """
    if expires_at and expires_at <= timezone.now():
        raise Refusal(Code.INVALID_ARGUMENTS, _("Choose an expiry date in the future."))
    with acting(actor) as member:
        if Connection.objects.filter(id=connection_id).exists():
            sentence = _("This connection is already created. If you did not copy its key, replace the key.")
            raise Refusal(Code.CONFLICT, sentence)
        refuse_if_stopped_by_another(member)
        plain = set(scopes_open_to(member.role, member.open_products)) - SENSITIVE_SCOPES
        settings = first_settings(FIRST_CONNECTION_CAPS) | {scope: True for scope in plain if wanted.get(scope) is True}
        connection = Connection(member=member, name=one_line(name, 80), settings=settings, expires_at=expires_at)
        connection.id = connection_id or connection.id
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
    actor: Actor, name: str, wanted: Settings, expires_at: datetime | None = None, connection_id: str = ""
) -> tuple[Connection, Changed, str]:
    with acting(actor) as member:
        connection, changed = create_connection(actor, name, wanted, expires_at, connection_id)
        return connection, changed, _issue_key(actor, member, connection, Event.KEY_ISSUED)


def may_rotate(member: Member, connection: Connection) -> bool:
    """Only its own member: whoever holds the key acts in that member's name."""
    return connection.member_id == member.id and bool(connection.key_id) and not connection.has_ended


def rotate_key(actor: Actor, connection_id: str, replacing: str | None = None) -> str:
    """The old key stops working at once. The connection keeps its stop, its counters and its actions.

    `replacing` is the id of the key that the person saw: a second try then leaves the new key alone.
    """
    with acting(actor) as member:
        connection = find(visible_connections(member), connection_id)
        if not may_rotate(member, connection):
            raise Refusal(Code.FORBIDDEN, _("Only its own member can replace the key of a working connection."))
        if replacing not in (None, connection.key_id):
            sentence = _("This key was already replaced. If you did not copy the new one, replace it again.")
            raise Refusal(Code.CONFLICT, sentence)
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


def refuse_if_stopped_by_another(member: Member) -> None:
    own = Connection.objects.filter(member=member).values("id")
    if Stop.objects.filter(target__in=own).exclude(member=member).exists():
        sentence = _("Someone stopped one of your connections. An Admin must resume it before you can make a new one.")
        raise Refusal(Code.STOPPED, sentence)
