"""A member's yes: a connection for the client, then a code for that connection."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.canonical import digest
from apps.core.refusal import Code, Refusal
from apps.grants.access import not_ended, open_requests
from apps.grants.changing import Changed, change_settings
from apps.grants.connections import create_connection, revoke_connection
from apps.grants.models import Connection
from apps.grants.vocabulary import Settings
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.oauth import documents
from apps.oauth.asking import Asked
from apps.oauth.credentials import Secret
from apps.oauth.models import Attachment, Authorization
from apps.tenancy.actor import Actor
from apps.tenancy.models import Member

CODE_LIFE = timedelta(minutes=5)
_DIGEST_LENGTH = 6


def reconnectable(member: Member, asked: Asked) -> QuerySet[Connection]:
    """The member's working connections for this client."""
    same = Q(attachment__client__client_id=asked.client.client_id)
    # A hosted client may register anew each time. Its site vouches for it, which a local port or scheme cannot.
    if asked.destination.kind == "site":
        same |= Q(attachment__client_name=asked.client.name, attachment__redirect_uri=asked.redirect_uri)
    return Connection.objects.filter(same, not_ended(), member=member).order_by("-id")


def own_connection(member: Member, asked: Asked, connection_id: str) -> Connection:
    found = None if "\0" in connection_id else reconnectable(member, asked).filter(id=connection_id).first()
    if found is None:
        raise Refusal(Code.NOT_FOUND, _("This connection can no longer be used. Start again from your AI app."))
    return found


def attach(
    actor: Actor, asked: Asked, drawn_id: str, name: str, wanted: Settings, expires_at: datetime | None
) -> tuple[str, Changed]:
    """A second click finds the connection of the first. The browser drops the first answer, so it must go on too.

    The id ends with a digest of the form, so the same page sent with other answers replaces that connection instead.
    """
    page_id = drawn_id[:-_DIGEST_LENGTH]
    connection_id = page_id + digest([name, wanted, str(expires_at)])[:_DIGEST_LENGTH]
    with acting(actor) as member:
        if Connection.objects.filter(id=connection_id).exists():
            connection = own_connection(member, asked, connection_id)
            requested = open_requests().filter(connection=connection).values_list("settings", flat=True).first() or {}
            return connection_id, change_settings(actor, {connection.id: dict(wanted.items() - requested.items())})
        give_up(actor, asked, page_id)
        connection, changed = create_connection(actor, name, wanted, expires_at, connection_id)
        Attachment.objects.create(connection=connection, **_as_shown(asked))
        return connection_id, changed


def give_up(actor: Actor, asked: Asked, id_start: str) -> None:
    """Revokes what this consent made so far, unless the client has come for its tokens."""
    with acting(actor) as member:
        for connection in reconnectable(member, asked).filter(id__startswith=id_start, attachment__is_claimed=False):
            revoke_connection(actor, connection.id)


def issue_code(actor: Actor, asked: Asked, connection_id: str) -> str:
    code = Secret.CODE.new()
    with acting(actor) as member:
        connection, shown = own_connection(member, asked, connection_id), _as_shown(asked)
        Attachment.objects.filter(connection=connection).update(**shown)
        authorization = Authorization.objects.create(
            connection=connection,
            client=shown["client"],
            code_hash=Secret.CODE.hash(code),
            challenge=asked.challenge,
            redirect_uri=asked.redirect_uri,
            code_expires_at=timezone.now() + CODE_LIFE,
        )
        record(
            Event.CLIENT_ALLOWED,
            actor,
            connection_id=connection.id,
            data={"authorization": authorization.id},
            details={"client": asked.client.name, "client_id": asked.client.client_id, "sent_to": asked.redirect_uri},
        )
    return code


def _as_shown(asked: Asked) -> dict[str, Any]:
    return {
        "client": documents.keep(asked.client),
        "client_name": asked.client.name,
        "redirect_uri": asked.redirect_uri,
        "consented_at": timezone.now(),
    }
