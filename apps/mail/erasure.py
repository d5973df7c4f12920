"""The personal details that messages, the sandbox and removed mailboxes hold."""

from collections.abc import Sequence
from datetime import datetime
from email import message_from_bytes
from functools import partial

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.erasure import ERASED
from apps.jobs.models import UNSENT, Job, JobState
from apps.jobs.queue import move
from apps.journal import erasing, mentions, retention
from apps.journal.erasing import BATCH, Found, Person
from apps.mail.models import Letter, Message
from apps.mailboxes.models import Mailbox, SandboxMail
from apps.tenancy.actor import Actor

_OF_A_LETTER = ("from_address", "from_name", "subject", "text")
_OF_A_MAILBOX = ("address", "name", "username", "test_detail")


@erasing.unsent_work.register
def _unsent(person: Person) -> list[Found]:
    if person.named_in(Mailbox.objects.filter(removed_at=None), *_OF_A_MAILBOX):
        raise Refusal(Code.CONFLICT, _("One of your mailboxes uses this address. An Admin must remove it first."))
    if _jobs_naming(person, JobState.SENDING):
        raise Refusal(Code.CONFLICT, _("A mail that names this person is leaving right now. Try again in a minute."))
    return [Found(_("Mails that have not left"), _jobs_naming(person, *UNSENT), _cancel)]


def _jobs_naming(person: Person, *states: JobState) -> list[str]:
    messages = Message.objects.filter(job__in=Job.objects.filter(state__in=states))
    letters = set(person.named_in(Letter.objects.filter(pk__in=messages.values("letter_id")), *_OF_A_LETTER))
    rows = messages.values_list("job_id", "to", "letter_id")
    return [job_id for job_id, to, letter_id in rows if to.lower() == person.address or letter_id in letters]


def _cancel(actor: Actor, job_ids: Sequence[str]) -> None:
    unsent = Job.objects.filter(pk__in=job_ids, state__in=UNSENT)
    for action_id in set(unsent.values_list("action_id", flat=True)):
        move(actor, unsent.filter(action_id=action_id), JobState.CANCELLED, ERASED)


@erasing.copies.register
def _copies(person: Person) -> list[Found]:
    letters = person.named_in(Letter.objects.all(), *_OF_A_LETTER)
    mailboxes = person.named_in(Mailbox.objects.exclude(removed_at=None), *_OF_A_MAILBOX)
    sandbox = [mail.id for mail in SandboxMail.objects.iterator(BATCH) if person.is_in(_words(mail))]
    return [
        Found(_("Messages to this person"), person.named_in(Message.objects.all(), "to"), _delete_messages),
        Found(_("Mail texts that give the address"), letters, partial(_strike, person, Letter, _OF_A_LETTER)),
        Found(_("Removed mailboxes"), mailboxes, partial(_strike, person, Mailbox, _OF_A_MAILBOX)),
        Found(_("Mails in the sandbox"), sandbox, lambda actor, ids: SandboxMail.objects.filter(pk__in=ids).delete()),
    ]


def _words(mail: SandboxMail) -> list[str]:
    """Decoded, because a mail's own encoding can split an address or hide it."""
    message = message_from_bytes(bytes(mail.raw))
    bodies = (part.get_payload(decode=True) for part in message.walk())
    texts = [body.decode(errors="replace") for body in bodies if isinstance(body, bytes)]
    return [mail.recipient, mail.subject, *map(str, message.values()), *texts]


def _delete_messages(actor: Actor, ids: Sequence[str]) -> None:
    messages = Message.objects.filter(pk__in=ids)
    # One may have been queued since the others were cancelled.
    _cancel(actor, list(messages.values_list("job_id", flat=True)))
    letter_ids = set(messages.values_list("letter_id", flat=True))
    messages.delete()
    Letter.objects.filter(pk__in=letter_ids, messages=None).delete()


def _strike(
    person: Person, model: type[Letter | Mailbox], fields: Sequence[str], actor: Actor, ids: Sequence[str]
) -> None:
    """Takes the address out of a record that is also other people's."""
    for row in model.objects.filter(pk__in=ids):
        for field in fields:
            setattr(row, field, mentions.without(person.address, getattr(row, field)))
        row.save(update_fields=fields)


@retention.older_than.register
def _old_sandbox_mail(moment: datetime) -> int:
    oldest = SandboxMail.objects.order_by("id").values_list("id", "created_at")[:BATCH]
    return SandboxMail.objects.filter(pk__in=[mail_id for mail_id, at in oldest if at < moment]).delete()[0]
