"""Handing one mail to a mailbox's server, or to the sandbox."""

from email.message import EmailMessage

from apps.jobs.outcomes import Failed
from apps.mailboxes import smtp
from apps.mailboxes.faults import Fault
from apps.mailboxes.models import Mailbox, SandboxMail
from apps.mailboxes.wire import to_bytes
from apps.tenancy.compiled import load


def deliver(mailbox: Mailbox, message: EmailMessage, recipient: str) -> None:
    """Returns once the server accepted the mail, else raises Retry, Failed or Unknown. Never under the lock."""
    # Read again whole, so that a password never goes to a server that it was not typed for.
    approved_sender, mailbox = mailbox.address, load(Mailbox, mailbox.pk)
    mailbox.address = approved_sender
    if mailbox.removed_at:
        raise Failed(Fault.MAILBOX_REMOVED)
    raw = to_bytes(message)
    if mailbox.is_sandbox:
        subject = str(message.get("Subject", "")).replace("\0", "")
        SandboxMail.objects.create(mailbox=mailbox, recipient=recipient, subject=subject, raw=raw)
    else:
        smtp.send(mailbox, recipient, raw)
