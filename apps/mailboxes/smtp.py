"""One SMTP exchange. Each way it can end says whether the mail provably stayed here."""

import io
import re
import smtplib
import socket
import ssl
from base64 import b64encode
from contextlib import ExitStack, closing, suppress
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings

from apps.core import network
from apps.jobs.outcomes import Failed, Retry, Unknown
from apps.mailboxes.faults import Fault
from apps.mailboxes.models import Mailbox, Security

EXCHANGE_SECONDS = 45.0
_MOST_REPLY_LINES = 500
_DETAIL_LENGTH = 300

Reply = tuple[int, bytes]


def send(mailbox: Mailbox, recipient: str, raw: bytes) -> None:
    unencrypted = mailbox.security == Security.NONE
    with ExitStack() as opened:
        try:
            connection = opened.enter_context(
                network.connect(mailbox.host, mailbox.port, seconds=EXCHANGE_SECONDS, allowed_networks_only=unencrypted)
            )
        except network.OutsideAllowedNetworks:
            raise Failed(Fault.ENCRYPTION_REQUIRED) from None
        except network.ForbiddenAddress:
            raise Failed(Fault.FORBIDDEN_ADDRESS) from None
        except OSError as error:
            raise Retry(Fault.UNREACHABLE, error.strerror or "") from None
        opened.enter_context(closing(_Session(mailbox, connection))).exchange(recipient, raw)


@cache
def tls_context() -> ssl.SSLContext:
    """Checks the certificate and its name. Kept, because loading the authorities costs more than sending a mail."""
    return ssl.create_default_context()


class _Replies(io.BufferedReader):
    """smtplib keeps every line of a reply, however many come."""

    lines = 0

    def readline(self, size: int | None = -1, /) -> bytes:
        self.lines += 1
        return super().readline(size) if self.lines <= _MOST_REPLY_LINES else b""


class _Session(smtplib.SMTP):
    sock: socket.socket

    def __init__(self, mailbox: Mailbox, connection: socket.socket) -> None:
        super().__init__(local_hostname=_own_name())
        self.mailbox = mailbox
        self.sock = connection

    def getreply(self) -> Reply:
        if self.file is None:
            self.file = _Replies(self.sock.makefile("rb", buffering=0))
        return super().getreply()

    def exchange(self, recipient: str, raw: bytes) -> None:
        try:
            self._greet()
            if self.mailbox.username:
                self._sign_in()
            self._expect(self.docmd("MAIL", f"FROM:<{self.mailbox.address}>"), 2, Fault.SENDER_REFUSED)
            self._expect(self.docmd("RCPT", f"TO:<{recipient}>"), 2, Fault.RECIPIENT_REFUSED)
            self._expect(self.docmd("DATA"), 3, Fault.MAIL_REFUSED)
            # A write that fails has not written the final dot, without which a server keeps nothing.
            self.send(re.sub(rb"(?m)^\.", b"..", raw).removesuffix(b"\r\n") + b"\r\n.\r\n")
        except OSError:
            raise Retry(Fault.INTERRUPTED) from None
        self._confirm()
        # The answer would change nothing, so it is not waited for.
        with suppress(OSError):
            self.putcmd("QUIT")

    def _greet(self) -> None:
        if self.mailbox.security == Security.TLS:
            self._encrypt()
        self._expect(self.getreply(), 2, Fault.SERVER_REFUSED)
        self._expect(self.ehlo(), 2, Fault.SERVER_REFUSED)
        if self.mailbox.security == Security.STARTTLS:
            if not self.has_extn("starttls"):
                raise Failed(Fault.NO_ENCRYPTION)
            self._expect(self.docmd("STARTTLS"), 2, Fault.NO_ENCRYPTION)
            self._encrypt()
            self._expect(self.ehlo(), 2, Fault.SERVER_REFUSED)

    def _encrypt(self) -> None:
        # Whatever was read ahead came in clear, and must not pass for an encrypted reply.
        self.file = None
        try:
            self.sock = tls_context().wrap_socket(self.sock, server_hostname=self.mailbox.host)
        except ssl.SSLCertVerificationError as error:
            raise Failed(Fault.BAD_CERTIFICATE, error.verify_message) from None
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError, ssl.SSLSyscallError):
            raise Retry(Fault.INTERRUPTED) from None
        except ssl.SSLError as error:
            raise Failed(Fault.NO_ENCRYPTION, error.reason or "") from None

    def _sign_in(self) -> None:
        """smtplib's own sign-in takes only ASCII."""
        username, password = self.mailbox.username, self.mailbox.password
        offered = self.esmtp_features.get("auth", "").upper().split()
        if "PLAIN" in offered:
            mechanism, answers = "PLAIN", [f"\0{username}\0{password}"]
        elif "LOGIN" in offered:
            mechanism, answers = "LOGIN", [username, password]
        else:
            raise Failed(Fault.NO_SIGN_IN)
        code, text = self.docmd("AUTH", mechanism)
        while code == 334 and answers:
            code, text = self.docmd(b64encode(answers.pop(0).encode()).decode())
        # Only the status numbers are kept: the words may quote what was just sent.
        status = re.match(rb"\d\.\d{1,3}\.\d{1,3}\b", text)
        self._expect((code, status[0] if status else b""), 2, Fault.BAD_CREDENTIALS)

    def _confirm(self) -> None:
        try:
            reply = self.getreply()
        except OSError:
            raise Unknown(Fault.UNCONFIRMED) from None
        if reply[0] // 100 not in (2, 4, 5):
            raise Unknown(Fault.UNCONFIRMED, self._detail(reply))
        self._expect(reply, 2, Fault.MAIL_REFUSED)

    def _expect(self, reply: Reply, first_digit: int, refused: Fault) -> None:
        kind = reply[0] // 100
        if kind == 5:
            raise Failed(refused, self._detail(reply))
        if kind != first_digit:
            raise Retry(Fault.DEFERRED if kind == 4 else Fault.INTERRUPTED, self._detail(reply))

    def _detail(self, reply: Reply) -> str:
        code, text = reply
        if code < 100:
            return ""
        words = text.decode(errors="replace")
        if self.mailbox.password:
            words = words.replace(self.mailbox.password, "…")
        return "".join(c if c.isprintable() else " " for c in f"{code} {words}"[:_DETAIL_LENGTH]).strip()


def _own_name() -> str:
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    try:
        return f"[IPv6:{host}]" if ip_address(host).version == 6 else f"[{host}]"
    except ValueError:
        return host.encode("idna").decode()
