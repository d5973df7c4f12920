"""What an Admin does to the company's mailboxes."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.addresses import clean_address
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.mailboxes import servers
from apps.mailboxes.models import MAX_NAME_LENGTH, Mailbox
from apps.mailboxes.senders import mailboxes
from apps.mailboxes.servers import Server, invalid
from apps.tenancy.actor import Actor, rights_changed
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find

SANDBOX_ADDRESS = "sandbox@gardefou.example"


def add_mailbox(actor: Actor, *, address: str, name: str = "", server: Server) -> Mailbox:
    require_admin(actor)
    server = servers.checked(server)
    with acting(actor, Right.MANAGE):
        if server.username and not server.password:
            raise invalid("password", _("Type the password that goes with this user name."))
        return _add(actor, Mailbox(**asdict(server)), address, name)


def add_sandbox(actor: Actor) -> Mailbox:
    with acting(actor, Right.MANAGE) as member:
        return _add(actor, Mailbox(is_sandbox=True), SANDBOX_ADDRESS, _usable_name(member.company.name))


def add_from_url(actor: Actor, url: str, *, address: str, name: str = "") -> Mailbox:
    """Sends as the URL's user name when that is an address, since most servers accept no other; else as `address`."""
    require_admin(actor)
    server = servers.from_url(url)
    with suppress(ValueError):
        address = clean_address(server.username)
    return add_mailbox(actor, address=address, name=name, server=server)


def change_mailbox(actor: Actor, mailbox_id: str, *, address: str, name: str, server: Server | None = None) -> Mailbox:
    """No `server` keeps the present one, and an empty password keeps the stored one."""
    require_admin(actor)
    server = servers.checked(server) if server else None
    with acting(actor, Right.MANAGE):
        mailbox = find(mailboxes(), mailbox_id)
        before = _settings(mailbox)
        _identify(mailbox, address, name)
        if server:
            _point_at(mailbox, server)
        mailbox.changed_at = timezone.now()
        mailbox.tested_at, mailbox.test_code, mailbox.test_detail = None, "", ""
        mailbox.save()
        _record(Event.MAILBOX_CHANGED, actor, mailbox, before=before, password_typed=bool(server and server.password))
        rights_changed(actor)
        return mailbox


def make_default(actor: Actor, mailbox_id: str) -> Mailbox:
    with acting(actor, Right.MANAGE):
        mailbox = find(mailboxes(), mailbox_id)
        if not mailbox.is_default:
            _promote(actor, mailbox)
        return mailbox


def remove_mailbox(actor: Actor, mailbox_id: str) -> None:
    with acting(actor, Right.MANAGE):
        mailbox = find(mailboxes(), mailbox_id)
        heir = next_default(mailbox)
        mailbox.removed_at, mailbox.password, mailbox.is_default = timezone.now(), "", False
        mailbox.save()
        _record(Event.MAILBOX_REMOVED, actor, mailbox)
        if heir:
            _promote(actor, heir)
        rights_changed(actor)


def next_default(mailbox: Mailbox) -> Mailbox | None:
    """The mailbox that becomes the default sender if this one is removed."""
    return mailboxes().exclude(pk=mailbox.pk).first() if mailbox.is_default else None


def require_admin(actor: Actor) -> None:
    """For what uses the network, which happens outside the lock and only for someone who may manage mailboxes."""
    with acting(actor, Right.MANAGE):
        return


def _add(actor: Actor, mailbox: Mailbox, address: str, name: str) -> Mailbox:
    _identify(mailbox, address, name)
    mailbox.is_default = not mailboxes().exists()
    mailbox.save()
    _record(Event.MAILBOX_ADDED, actor, mailbox)
    return mailbox


def _identify(mailbox: Mailbox, address: str, name: str) -> None:
    try:
        mailbox.address = clean_address(address)
    except ValueError as error:
        raise invalid("address", str(error)) from None
    if mailboxes().filter(address__iexact=mailbox.address).exclude(pk=mailbox.pk).exists():
        raise invalid("address", _("The company already has a mailbox with this address."))
    if name != _usable_name(name):
        raise invalid("name", _("Use a short name, on one line, in plain letters."))
    mailbox.name = name


def _usable_name(name: str) -> str:
    # In a header, "=?" opens an encoded word, which would show as another name.
    return "".join(filter(str.isprintable, name)).replace("=?", "= ?")[:MAX_NAME_LENGTH]


def _point_at(mailbox: Mailbox, server: Server) -> None:
    if mailbox.is_sandbox:
        raise invalid("host", _("The sandbox never sends. Add a real mailbox instead."))
    if server.username and not server.password:
        # Otherwise an Admin who never knew the password could have it sent to a server of their own.
        if server != Server(mailbox.host, mailbox.port, mailbox.security, mailbox.username):
            raise invalid("password", _("The server or the user name changed. Type the password again."))
        server = replace(server, password=mailbox.password)
    for name, value in asdict(server).items():
        setattr(mailbox, name, value)


def _promote(actor: Actor, mailbox: Mailbox) -> None:
    Mailbox.objects.filter(is_default=True).update(is_default=False)
    mailbox.is_default = True
    mailbox.save(update_fields=["is_default"])
    _record(Event.MAILBOX_CHANGED, actor, mailbox)


def _settings(mailbox: Mailbox) -> dict[str, Any]:
    return {name: getattr(mailbox, name) for name in ("address", "name", "host", "port", "security", "username")}


def _record(event: Event, actor: Actor, mailbox: Mailbox, **details: Any) -> None:
    data = {"mailbox_id": mailbox.id, "is_sandbox": mailbox.is_sandbox, "is_default": mailbox.is_default}
    record(event, actor, product=Product.MAIL, data=data, details=_settings(mailbox) | details)
