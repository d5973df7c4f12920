from datetime import datetime
from typing import Any

from django.db.models import F
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from apps.core.paging import page
from apps.core.refusal import Code, Refusal, not_found
from apps.gate.access import may_decide
from apps.gate.arguments import Arguments, ChangeArguments, Id, ListArguments, Listing, Result
from apps.gate.models import Action
from apps.gate.operation import Call, Change, Plan, Read, register
from apps.grants.vocabulary import Effect
from apps.jobs.models import UNSENT, Job, JobState
from apps.jobs.outcomes import explain, sentence
from apps.jobs.queue import move
from apps.journal.acting import active_member
from apps.mail.models import Letter, Message
from apps.mail.sending import internet_id
from apps.tenancy.compiled import Compiled, load
from apps.tenancy.roles import Product
from apps.tenancy.scoping import find

explain(deleted=_("The message was deleted before it left."))


class Summary(Result):
    id: str
    to: str
    subject: str
    state: JobState
    """`done` once the mail server has accepted it."""
    created_at: datetime


class Detail(Summary):
    from_address: str
    text: str
    labelled_as_ai: bool
    internet_id: str
    """Its Message-ID header."""
    action_id: str
    problem: str
    """Why it is held, has failed or is being tried again."""
    server_reply: str


def _messages(**more: F) -> Any:
    return Message.objects.values("id", "to", "created_at", subject=F("letter__subject"), state=F("job__state"), **more)


@Compiled
def _details(message_id: str) -> Any:
    return _messages(
        from_address=F("letter__from_address"),
        text=F("letter__text"),
        mention=F("letter__ai_mention"),
        action_id=F("job__action_id"),
        code=F("job__code"),
        server_reply=F("job__detail"),
    ).filter(pk=message_id)


class ListMessagesArguments(ListArguments):
    state: JobState | None = None
    """Only the messages in this state."""


@register
class ListMessages(Read[ListMessagesArguments]):
    """List the company's outgoing mails, newest first, without their text. Use it to find a message's id or see what
    has left. A mail that still waits for a click is in `list_actions` instead. Free and immediate."""

    name = "mail_list_messages"
    title = _("List messages")
    product = Product.MAIL
    route = "GET mail/messages"
    arguments = ListMessagesArguments
    result = Listing[Summary]

    def read(self, call: Call, arguments: ListMessagesArguments) -> Listing[Summary]:
        rows = _messages().filter(job__state=arguments.state) if arguments.state else _messages()
        return Listing[Summary](**page(rows, arguments.cursor, arguments.limit)._asdict())


class MessageArguments(Arguments):
    message_id: Id
    """An `id` from `mail_list_messages`, or one of the `message_ids` that `mail_send_message` returned."""


@register
class GetMessage(Read[MessageArguments]):
    """Read one outgoing mail. Use it to see its text, and whether it has left or why not. Free and immediate."""

    name = "mail_get_message"
    title = _("Read a message")
    product = Product.MAIL
    route = "GET mail/messages/{message_id}"
    arguments = MessageArguments
    result = Detail

    def read(self, call: Call, arguments: MessageArguments) -> Detail:
        for row in _details(arguments.message_id):
            return Detail(
                **row,
                labelled_as_ai=bool(row["mention"]),
                internet_id=internet_id(row["id"], row["from_address"]),
                problem=sentence(row["code"]),
            )
        raise not_found()


class DeleteArguments(MessageArguments, ChangeArguments):
    pass


class Deletion(BaseModel):
    message_id: str
    from_address: str
    to: str
    subject: str


class Deleted(Result):
    message_id: str
    was_cancelled: bool
    """True if it had not left, and now never will."""


@register
class DeleteMessage(Change[DeleteArguments, Deletion]):
    """Remove one outgoing mail from the company's messages, with no way back. Use it only when your user asks. A mail
    that has not left is cancelled; one that has left is not called back. Costs one deletion of the daily cap, and may
    wait for a person's click."""

    name = "mail_delete_message"
    title = _("Delete a message")
    product = Product.MAIL
    effect = Effect.DELETE
    route = "DELETE mail/messages/{message_id}"
    arguments = DeleteArguments
    result = Deleted
    card = "mail/cards/delete_message.html"

    def plan(self, call: Call, arguments: DeleteArguments) -> Plan[Deletion]:
        message = find(Message.objects.select_related("letter", "job"), arguments.message_id)
        if message.job.state == JobState.SENDING:
            raise Refusal(Code.CONFLICT, _("This mail is leaving right now. Try again in a minute."))
        if message.job.state == JobState.UNKNOWN:
            raise Refusal(Code.CONFLICT, _("Nobody knows yet whether this mail left. A person must check it first."))
        if message.job.state in UNSENT and not may_decide(
            active_member(call.actor), load(Action, message.job.action_id)
        ):
            raise Refusal(Code.FORBIDDEN, _("This mail has not left yet. Only its author or an Admin can delete it."))
        letter = message.letter
        return Plan(
            Deletion(message_id=message.id, from_address=letter.from_address, to=message.to, subject=letter.subject)
        )

    def run(self, call: Call, payload: Deletion) -> Deleted:
        message = Message.objects.get(pk=payload.message_id)
        cancelled = move(
            call.actor, Job.objects.filter(pk=message.job_id, state__in=UNSENT), JobState.CANCELLED, "deleted"
        )
        message.delete()
        Letter.objects.filter(pk=message.letter_id, messages=None).delete()
        return Deleted(message_id=payload.message_id, was_cancelled=bool(cancelled))
