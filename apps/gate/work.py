"""Keeps an action true to its jobs, and holds those jobs when what stood behind them ends."""

from typing import Any

from django.db.models import Count, Q, QuerySet

from apps.core.refusal import Code
from apps.gate import actions, authority, caps
from apps.gate.models import Action, State
from apps.jobs import queue
from apps.jobs.models import Job, JobState
from apps.journal.events import Event
from apps.tenancy.actor import Actor, rights_changed
from apps.tenancy.compiled import Compiled, load

# The first of these that any of its jobs is in gives the action's state.
PRECEDENCE = {
    JobState.HELD: State.HELD,
    JobState.QUEUED: State.QUEUED,
    JobState.SENDING: State.QUEUED,
    JobState.UNKNOWN: State.UNKNOWN,
    JobState.DONE: State.DONE,
    JobState.FAILED: State.FAILED,
    JobState.CANCELLED: State.CANCELLED,
}


@queue.reason_to_hold.register
def _reason_to_hold(job: Job) -> str:
    return authority.reason_to_hold(load(Action, job.action_id), authority.Grounds())


@queue.moved.register
def _follow(actor: Actor, jobs: list[Job]) -> None:
    job = jobs[0]
    action = load(Action, job.action_id)
    if job.state in (JobState.FAILED, JobState.CANCELLED):
        caps.give_back(action, sum(each.units for each in jobs if not each.in_doubt))
    groups = [tuple(row.values()) for row in _tally(action.id)]
    action.work = {}
    for state, _code, count in groups:
        shown = JobState.QUEUED.value if state == JobState.SENDING else state
        action.work[shown] = action.work.get(shown, 0) + count
    groups.sort(key=lambda group: list(PRECEDENCE).index(group[0]))
    action.state = PRECEDENCE[JobState(groups[0][0])]
    action.code = next((code for _state, code, _count in groups if code), "")
    action.changed_at = job.changed_at
    action.save(update_fields=["work", "state", "code", "changed_at"])
    data = {"jobs": len(jobs), "code": str(job.code)} | ({"subject": job.subject_id} if len(jobs) == 1 else {})
    actions.tell(Event.OUTCOME, actor, action, job.state, data, {"detail": job.detail} if job.detail else None)


@Compiled
def _tally(action_id: str) -> QuerySet[Job, Any]:
    return Job.objects.filter(action_id=action_id).values("state", "code").annotate(count=Count("id"))


@rights_changed.register
def _review(actor: Actor) -> None:
    server = Actor(actor.company_id)
    gone = Q(connection__revoked_at__isnull=False) | Q(member__removed_at__isnull=False)
    for action in actions.waiting().filter(gone):
        actions.end(server, action, State.CANCELLED, Code.UNAUTHENTICATED.value)
    grounds = authority.Grounds()
    for action in Action.objects.filter(pk__in=Job.objects.filter(state=JobState.QUEUED).values("action_id")):
        if reason := authority.reason_to_hold(action, grounds):
            queued = Job.objects.filter(action_id=action.id, state=JobState.QUEUED)
            queue.move(server, queued, JobState.HELD, reason)
