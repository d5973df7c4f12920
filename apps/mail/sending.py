"""A message's job: the mail as it leaves."""

from django.utils import translation
from django.utils.translation import gettext as _

from apps.jobs import kinds
from apps.jobs.models import Job
from apps.mail.models import Letter, Message
from apps.mailboxes.delivery import deliver
from apps.mailboxes.models import Mailbox
from apps.mailboxes.wire import new_message
from apps.tenancy.compiled import load

# No standard header marks a mail that an AI wrote. This one is the closest to a convention.
AI_MARK = ("AI-Disclosure", "mode=machine-generated")


def ai_mention(language: str) -> str:
    with translation.override(language):
        return _("This message was written by an artificial intelligence.")


def internet_id(message_id: str, from_address: str) -> str:
    """The Message-ID header, from which a complaint leads back to the message."""
    return f"<{message_id}@{from_address.partition('@')[2]}>"


@kinds.register
class SendMail(kinds.Kind[tuple[Message, Letter]]):
    name = "mail"

    def check(self, job: Job) -> tuple[Message, Letter]:
        message = load(Message, job.subject_id)
        return message, load(Letter, message.letter_id)

    def act(self, work: tuple[Message, Letter]) -> None:
        message, letter = work
        # The sender is as it was approved, whatever the mailbox is called now.
        mailbox = Mailbox(id=letter.mailbox_id, address=letter.from_address, name=letter.from_name)
        text = f"{letter.text}\n\n{letter.ai_mention}" if letter.ai_mention else letter.text
        mail = new_message(mailbox, message.to, letter.subject, text, internet_id(message.id, letter.from_address))
        if letter.ai_mention:
            mail.add_header(*AI_MARK)
        deliver(mailbox, mail, message.to)
