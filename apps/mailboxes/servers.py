"""A mail server's settings, and what makes them acceptable. Checking resolves a name: never do it under the lock."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from django.utils.translation import gettext_lazy as _

from apps.core import network
from apps.core.refusal import Code, Refusal
from apps.core.slow import slow_work
from apps.mailboxes.faults import SENTENCES, Fault
from apps.mailboxes.models import MAX_CREDENTIAL_LENGTH, MAX_HOST_LENGTH, Security

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

USUAL_PORTS: dict[str, int] = {Security.STARTTLS: 587, Security.TLS: 465, Security.NONE: 25}
_SCHEMES = {"smtp": Security.STARTTLS, "smtp+tls": Security.STARTTLS, "smtps": Security.TLS}


@dataclass(frozen=True, slots=True)
class Server:
    host: str
    port: int
    security: str
    username: str = ""
    password: str = field(default="", repr=False)


def invalid(name: str, sentence: "StrOrPromise") -> Refusal:
    return Refusal(Code.INVALID_ARGUMENTS, sentence, field=name)


def checked(server: Server) -> Server:
    server = replace(server, host=_clean_host(server.host))
    if not 0 < server.port < 65536:
        raise invalid("port", _("A port is a number from 1 to 65535."))
    if server.security not in Security.values:
        raise invalid("security", _("Choose how the connection is encrypted."))
    for name, value in (("username", server.username), ("password", server.password)):
        if len(value) > MAX_CREDENTIAL_LENGTH or not value.isprintable():
            raise invalid(name, _("This is too long, or holds a line break or an invisible character."))
    if server.password and not server.username:
        raise invalid("username", _("Type the user name that goes with this password."))
    try:
        with slow_work():
            network.resolve(server.host, allowed_networks_only=server.security == Security.NONE)
    except network.OutsideAllowedNetworks:
        raise invalid("security", SENTENCES[Fault.ENCRYPTION_REQUIRED]) from None
    except network.ForbiddenAddress:
        raise invalid("host", SENTENCES[Fault.FORBIDDEN_ADDRESS]) from None
    except OSError:
        raise invalid("host", _("No server was found with this name. Check its spelling.")) from None
    return server


def _clean_host(text: str) -> str:
    text = text.strip().lower()
    with suppress(ValueError):
        if "%" not in text:
            return str(ip_address(text))
    with suppress(UnicodeError):
        host = text.encode("idna").decode().removesuffix(".")
        if len(host) <= MAX_HOST_LENGTH and re.fullmatch(r"[a-z0-9_.-]+", host):
            return host
    raise invalid("host", _("Type the server's name alone, such as smtp.example.com."))


def from_url(url: str) -> Server:
    """Plain smtp:// means no encryption on one of the operator's allowed networks, and STARTTLS anywhere else."""
    try:
        parts = urlsplit(url)
        security, port = _SCHEMES[parts.scheme], parts.port
    except (KeyError, ValueError):
        raise invalid(
            "url", _("Write the server as smtp://user:password@host:port, or begin with smtp+tls:// or smtps://.")
        ) from None
    host = _clean_host(parts.hostname or "")
    if parts.scheme == "smtp":
        with suppress(network.ForbiddenAddress, OSError):
            network.resolve(host, allowed_networks_only=True)
            security = Security.NONE
    port = USUAL_PORTS[security] if port is None else port
    return Server(host, port, security, unquote(parts.username or ""), unquote(parts.password or ""))
