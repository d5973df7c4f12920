"""Where an action stands, in words."""

from itertools import groupby
from typing import TYPE_CHECKING

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext_lazy as _

from apps.gate.decision import Decider
from apps.gate.models import Action, State
from apps.jobs.models import Job, JobState
from apps.mail.models import Message

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

WHY_IT_WAITS: dict[str, "StrOrPromise"] = {
    Decider.POLICY: _("The company's settings ask for a click on this kind of action."),
    Decider.CONNECTION: _("This connection's settings ask for a click on this kind of action."),
    Decider.OPERATION: _("A person always checks this kind of action."),
    Decider.CALLER: _("The AI asked for a person to check it."),
}
MEANING: dict[str, "StrOrPromise"] = {
    State.PENDING: _("Nothing happens until a person approves it."),
    State.QUEUED: _("It is on its way."),
    State.HELD: _("What has not left yet stays here until an Admin releases it, or someone cancels it."),
    State.DONE: _("It was carried out."),
    State.FAILED: _("It did not happen."),
    State.UNKNOWN: _("It may or may not have left. It is never tried again: a person must check."),
    State.REJECTED: _("A person rejected it. Nothing was done."),
    State.EXPIRED: _("Nobody decided in time. Nothing was done."),
    State.STALE: _("Your AI can ask again."),
    State.CANCELLED: _("It will not be carried out."),
}


def is_partly_done(action: Action) -> bool:
    return action.state == State.DONE and len(action.work) > 1


def with_recipients(jobs: QuerySet[Job]) -> list[Job]:
    """Each gains `recipient`, which is None unless its mail is still kept."""
    recipient = Subquery(Message.objects.filter(job=OuterRef("pk")).values("to"))
    return list(jobs.annotate(recipient=recipient).order_by("state", "code", "detail", "id"))


def job_groups(action: Action) -> list[list[Job]]:
    """Jobs that met the same fate go together. An unknown one stands alone, to be checked by itself."""
    jobs = with_recipients(Job.objects.filter(action_id=action.id))
    fates = groupby(jobs, lambda job: job.id if job.state == JobState.UNKNOWN else (job.state, job.code, job.detail))
    return [list(group) for _fate, group in fates]
