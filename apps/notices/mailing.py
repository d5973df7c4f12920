"""The job that mails a notice. It is tried again only if the mail provably did not leave."""

import logging
import smtplib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.core.mail import EmailMessage, get_connection
from django.db.models import QuerySet
from django.utils import timezone, translation

from apps.jobs.kinds import Kind, register
from apps.jobs.models import Job, JobState
from apps.jobs.outcomes import Failed, Retry, Setback, Unknown
from apps.jobs.queue import enqueue, move
from apps.notices import wording
from apps.notices.audience import hears
from apps.notices.letter import Letter
from apps.notices.models import Notice, Topic
from apps.notices.summary_wording import summary
from apps.tenancy.actor import Actor

logger = logging.getLogger(__name__)

_LETTERS: dict[str, Callable[[Notice], Letter | None]] = {
    Topic.WAITING: wording.waiting,
    Topic.ALERTS: wording.alerts,
    Topic.BROKEN: wording.broken,
    Topic.SUMMARY: summary,
}


def post(notice: Notice) -> Notice:
    """Saves it with its job, under the lock."""
    (notice.job,) = enqueue(NoticeMail, "", [notice.id])
    notice.save(force_insert=True)
    return notice


def unsent(topic: str) -> QuerySet[Notice]:
    queued = Job.objects.filter(state=JobState.QUEUED, kind=NoticeMail.name)
    return Notice.objects.filter(topic=topic, job__in=queued, day=None)


@register
class NoticeMail(Kind[tuple[Notice, Letter]]):
    name = "notice"
    # The mail server's time-out starts again at each step of the exchange.
    lease = timedelta(minutes=5)
    most_in_flight = 1

    def check(self, job: Job) -> tuple[Notice, Letter]:
        notice = Notice.objects.select_related("member__user", "member__company").get(pk=job.subject_id)
        if not hears(notice.member, notice.topic):
            raise Failed("no_longer_concerned")
        _absorb_others(notice)
        with translation.override(_language(notice)), timezone.override(notice.member.company.zone):
            letter = _LETTERS[notice.topic](notice)
        if letter is None:
            raise Failed("nothing_to_tell")
        notice.left_at = timezone.now()
        notice.save(update_fields=["left_at", "seqs", "count"])
        return notice, letter

    def act(self, work: tuple[Notice, Letter]) -> None:
        notice, letter = work
        with translation.override(_language(notice)):
            mail = letter.as_mail(notice.member)
        try:
            _send(mail)
        except Setback as setback:
            logger.warning("Notice %s: %s (%s)", notice.id, setback.code, setback.detail)
            raise


def _language(notice: Notice) -> str:
    return notice.member.user.language or notice.member.company.language


def _absorb_others(notice: Notice) -> None:
    """News that came during a failed attempt opened a second notice, which could leave just after this one."""
    for other in unsent(notice.topic).filter(member=notice.member).exclude(pk=notice.id):
        notice.add(other.seqs, other.count)
        move(Actor(notice.company_id), Job.objects.filter(pk=other.job_id), JobState.CANCELLED)


def _send(mail: EmailMessage) -> None:
    server = get_connection()
    is_open = False
    try:
        server.open()
        is_open = True
        server.send_messages([mail])
    except OSError as error:
        raise (_setback(error) if is_open else Retry("mail_server_unreachable", str(error))) from error
    finally:
        with suppress(OSError):
            server.close()


def _setback(error: OSError) -> Setback:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        ((reply, _words),) = error.recipients.values()
    else:
        reply = getattr(error, "smtp_code", 0)
    if not 400 <= reply < 600:
        return Unknown("mail_unconfirmed", str(error))
    return (Retry if reply < 500 else Failed)("mail_refused", str(reply))
