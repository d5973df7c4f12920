"""A real SMTP server on loopback."""

import asyncio
import ssl
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from email import message_from_bytes, policy
from functools import cache
from ipaddress import ip_network

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from apps.mailboxes.managing import add_mailbox
from apps.mailboxes.servers import Server
from apps.mailboxes.smtp import tls_context
from tests.cast import actor

HOST = "127.0.0.1"
STALL = "stall"
DROP = "drop"


@cache
def authority():
    return trustme.CA()


@dataclass
class Received:
    sender: str
    recipients: list[str]
    raw: bytes
    encrypted: bool

    @property
    def message(self):
        return message_from_bytes(self.raw, policy=policy.default)


class SmtpServer:
    """Set `faults[step]` to a reply such as "550 No", or to STALL or DROP.

    The steps are "MAIL", "RCPT", "DATA" (before the content), "END" (after the final dot) and "QUIT".
    A server that stalls or drops at "END" has kept the mail.
    """

    def __init__(self, security="none", *, username="", password="", certificate=None, without_mechanisms=()):
        self.security, self.username, self.password = security, username, password
        self.received = []
        self.sign_ins = []
        self.faults = {}
        self.connections = 0
        self._without_mechanisms = without_mechanisms
        self._tls = None
        if security != "none":
            self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            (certificate or authority().issue_cert(HOST)).configure_cert(self._tls)

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(10)
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    @property
    def settings(self):
        return Server(HOST, self.port, self.security, self.username, self.password)

    def add_mailbox(self, admin, address="hello@acme.example", name="Acme"):
        return add_mailbox(actor(admin), address=address, name=name, server=self.settings)

    async def _serve(self, ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        listener = await self._loop.create_server(
            self._session, HOST, 0, ssl=self._tls if self.security == "tls" else None
        )
        self.port = listener.sockets[0].getsockname()[1]
        ready.set()
        await self._stopping.wait()
        listener.close()

    def _session(self):
        self.connections += 1
        starttls = self.security == "starttls"
        return _Session(
            self,
            hostname="smtp.test",
            tls_context=self._tls if starttls else None,
            require_starttls=starttls,
            auth_require_tls=starttls,
            auth_exclude_mechanism=self._without_mechanisms,
            authenticator=self._authenticate,
        )

    def _authenticate(self, server, session, envelope, mechanism, given):
        pair = given.login.decode(), given.password.decode()
        self.sign_ins.append(pair)
        return AuthResult(success=pair == (self.username, self.password), handled=False)

    async def misbehave(self, step, connection):
        fault = self.faults.get(step)
        if fault == DROP:
            connection.transport.abort()
        if fault in (DROP, STALL):
            await asyncio.Event().wait()
        return fault

    async def handle_MAIL(self, connection, session, envelope, address, options):
        if self.username and not session.authenticated:
            return "530 5.7.0 Sign in first"
        envelope.mail_from = address
        return await self.misbehave("MAIL", connection) or "250 OK"

    async def handle_RCPT(self, connection, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self.misbehave("RCPT", connection) or "250 OK"

    async def handle_DATA(self, connection, session, envelope):
        if self.faults.get("END") in (None, STALL, DROP):
            encrypted = connection.transport.get_extra_info("ssl_object") is not None
            self.received.append(Received(envelope.mail_from, envelope.rcpt_tos, envelope.content, encrypted))
        return await self.misbehave("END", connection) or "250 OK"

    async def handle_QUIT(self, connection, session, envelope):
        return await self.misbehave("QUIT", connection) or "221 Bye"


class _Session(SMTP):
    async def smtp_DATA(self, arg):
        if refusal := await self.event_handler.misbehave("DATA", self):
            await self.push(refusal)
        else:
            await super().smtp_DATA(arg)


@pytest.fixture
def smtp_servers(settings):
    """Starts servers, given SmtpServer's arguments. Their network is allowed and their authority trusted."""
    settings.ALLOWED_NETWORKS = [ip_network(HOST)]
    authority().configure_trust(tls_context())
    with ExitStack() as running:
        yield lambda *args, **options: running.enter_context(SmtpServer(*args, **options))


@pytest.fixture
def smtp(smtp_servers):
    return smtp_servers("starttls", username="hello", password="mailbox secret")
