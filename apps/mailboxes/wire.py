"""Building a mail, and the bytes that it travels as."""

from email.charset import Charset
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP, EmailPolicy
from email.utils import format_datetime, make_msgid
from itertools import repeat
from typing import Any

from django.utils import timezone

from apps.mailboxes.models import Mailbox

_LONGEST_LINE = 998


def _encoded_words(text: str) -> list[str]:
    return Charset("utf-8").header_encode_lines(text, repeat(66))  # type: ignore[return-value]


def _is_plain(subject: str) -> bool:
    fits = len(f"Subject: {subject}") <= _LONGEST_LINE
    return fits and subject.isascii() and subject.isprintable() and "=?" not in subject


class _WirePolicy(EmailPolicy):
    def fold_binary(self, name: str, value: Any) -> bytes:
        # Python's folding loses spaces between encoded words, and writes out line breaks that it decoded from them.
        if name.lower() == "subject" and isinstance(value, str) and hasattr(value, "name") and not _is_plain(value):
            return (f"{name}: " + "\r\n ".join(_encoded_words(value)) + "\r\n").encode()
        return super().fold_binary(name, value)


# Shorter lines would garble long References and List-Unsubscribe values. Seven bits pass through every server.
_WIRE = _WirePolicy(linesep="\r\n", max_line_length=_LONGEST_LINE, cte_type="7bit")


def new_message(mailbox: Mailbox, recipient: str, subject: str, text: str, message_id: str = "") -> EmailMessage:
    """A plain-text mail whose subject and text arrive as they were written."""
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    local_part, _, domain = mailbox.address.partition("@")
    message["From"] = Address(mailbox.name, local_part, domain)
    message["To"] = recipient
    # Setting a header decodes it once.
    message["Subject"] = subject if _is_plain(subject) else " ".join(_encoded_words(subject))
    message["Date"] = format_datetime(timezone.now())
    message["Message-ID"] = message_id or make_msgid(domain=domain)
    message.set_content(text)
    return message


def to_bytes(message: EmailMessage) -> bytes:
    return message.as_bytes(policy=_WIRE)
