from typing import Annotated, Any

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from pydantic import AfterValidator, BaseModel, Field

from apps.core.addresses import MAX_ADDRESS_LENGTH, clean_address
from apps.core.ids import new_id
from apps.gate.arguments import ChangeArguments, Result
from apps.gate.operation import Call, Change, Plan, register
from apps.grants.vocabulary import Effect
from apps.mail.models import Letter, Message
from apps.mail.sending import SendMail, ai_mention
from apps.mailboxes.senders import sender
from apps.tenancy.roles import Product

MAX_RECIPIENTS = 500
MAX_SUBJECT = 250
MAX_TEXT = 100_000


def _once_each(addresses: list[str]) -> list[str]:
    first_spelling: dict[str, str] = {}
    for address in addresses:
        first_spelling.setdefault(address.lower(), address)
    return list(first_spelling.values())


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError(gettext("This cannot be blank."))
    return text


def _one_line(subject: str) -> str:
    if subject.splitlines() != [subject]:
        raise ValueError(gettext("A subject cannot hold a line break."))
    return subject


Address = Annotated[
    str, Field(max_length=MAX_ADDRESS_LENGTH, json_schema_extra={"format": "email"}), AfterValidator(clean_address)
]


class SendArguments(ChangeArguments):
    to: Annotated[list[Address], Field(min_length=1, max_length=MAX_RECIPIENTS), AfterValidator(_once_each)]
    """Bare addresses. Each gets a mail of its own and does not see the others."""
    subject: Annotated[
        str, Field(min_length=1, max_length=MAX_SUBJECT), AfterValidator(_not_blank), AfterValidator(_one_line)
    ]
    """One line."""
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_not_blank)]
    """The whole body, as the recipient will read it: plain text, no HTML or Markdown."""
    from_address: Address | None = None
    """One of the company's mailboxes. Leave it out for the default one."""

    def essence(self) -> dict[str, Any]:
        return self.stored() | {"to": sorted(address.lower() for address in self.to)}


class Mails(BaseModel):
    mailbox_id: str
    from_address: str
    from_name: str
    is_sandbox: bool
    to: list[str]
    subject: str
    text: str


class Queued(Result):
    message_ids: list[str]
    """One for each recipient, in the order of `to`."""
    sandbox: bool
    """True if the mailbox is the sandbox, from which nothing really leaves."""


@register
class SendMessage(Change[SendArguments, Mails]):
    """Send a plain-text mail in the company's name. Use it once the text is final: it cannot be edited or called back.
    Costs one mail of the daily cap for each recipient. It may wait for a person's click: then give your user the
    `approval_url`. A mail that no person approved says that an AI wrote it."""

    name = "mail_send_message"
    title = _("Send a mail")
    product = Product.MAIL
    effect = Effect.SEND
    route = "POST mail/messages"
    arguments = SendArguments
    result = Queued
    card = "mail/cards/send_message.html"

    def plan(self, call: Call, arguments: SendArguments) -> Plan[Mails]:
        mailbox = sender(arguments.from_address)
        mails = Mails(
            mailbox_id=mailbox.id,
            from_address=mailbox.address,
            from_name=mailbox.name,
            is_sandbox=mailbox.is_sandbox,
            to=arguments.to,
            subject=arguments.subject,
            text=arguments.text,
        )
        return Plan(mails, units=len(mails.to))

    def run(self, call: Call, payload: Mails) -> Queued:
        mention = ai_mention(call.connection.company_language) if call.is_unreviewed_ai else ""
        letter = Letter.objects.create(ai_mention=mention, **payload.model_dump(exclude={"to", "is_sandbox"}))
        message_ids = [new_id("msg") for _address in payload.to]
        jobs = call.queue(SendMail, message_ids)
        Message.objects.bulk_create(
            Message(id=job.subject_id, letter=letter, job=job, to=address, created_at=call.now)
            for job, address in zip(jobs, payload.to, strict=True)
        )
        return Queued(message_ids=message_ids, sandbox=payload.is_sandbox)

    def button(self, units: int) -> str:
        return ngettext("Send %(count)s mail", "Send %(count)s mails", units) % {"count": units}
