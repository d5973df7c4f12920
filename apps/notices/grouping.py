"""News joins the mail that has not left yet, so that nobody is flooded. Everything here runs under the lock."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from apps.gate import actions
from apps.gate.access import may_decide
from apps.jobs.models import Job, JobState
from apps.jobs.queue import move
from apps.journal.models import Entry
from apps.notices.audience import audience
from apps.notices.mailing import post, unsent
from apps.notices.models import News, Notice, Topic
from apps.notices.news import Item
from apps.tenancy.actor import Actor
from apps.tenancy.models import Member

# Long enough for a burst to make one mail, and for someone who is at the screen to decide first.
GATHERING = timedelta(seconds=20)
QUIET = timedelta(minutes=15)

_TOLD = {
    Topic.ALERTS: (News.LOOSENED, News.REQUESTED, News.STOPPED, News.RESUMED, News.UNKNOWN),
    Topic.BROKEN: (News.BROKEN,),
}


def tell(items: list[Item]) -> None:
    if action_ids := [item.entry.action_id for item in items if item.news == News.WAITING]:
        waiting = list(actions.waiting().filter(pk__in=action_ids).only("member_id", "product"))
        deciders = [each for each in audience(Topic.WAITING) if any(may_decide(each, action) for action in waiting)]
        _add(Topic.WAITING, deciders, [])
    for topic, told in _TOLD.items():
        if entries := [item.entry for item in items if item.news in told]:
            _add(topic, audience(topic), entries)


def _add(topic: Topic, members: list[Member], entries: list[Entry]) -> None:
    now = timezone.now()
    open_notices = {notice.member_id: notice for notice in unsent(topic)}
    recent = Notice.objects.filter(topic=topic, left_at__gt=now - QUIET)
    last_left = dict(recent.values_list("member_id").annotate(last=Max("left_at")))
    for member in members:
        notice = open_notices.get(member.id)
        if notice is None:
            notice = post(Notice(member=member, topic=topic))
            due_at = max(now + GATHERING, last_left.get(member.id, now - QUIET) + QUIET)
            move(Actor(member.company_id), Job.objects.filter(pk=notice.job_id), JobState.QUEUED, due_at=due_at)
        if seqs := _unlisted(notice, entries):
            notice.add(seqs, len(seqs))
            notice.save(update_fields=["seqs", "count"])


def _unlisted(notice: Notice, entries: list[Entry]) -> list[int]:
    """One entry per action: a batch has an outcome per recipient, which would crowd the other news out."""
    listed = set(Entry.objects.filter(seq__in=notice.seqs).exclude(action_id=None).values_list("action_id", flat=True))
    return list({each.action_id or each.seq: each.seq for each in entries if each.action_id not in listed}.values())
