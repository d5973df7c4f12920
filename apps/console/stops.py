"""The stops that a member is told about."""

from dataclasses import dataclass, field

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from apps.console.progress import with_recipients
from apps.gate.access import visible_actions
from apps.grants.access import visible_connections
from apps.grants.models import Connection, Stop
from apps.jobs.models import Job
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.tenancy.models import Member
from apps.tenancy.roles import Product


@dataclass
class Stopped:
    target: str
    label: str
    stops: list[Stop] = field(default_factory=list)
    in_flight: list[Job] = field(default_factory=list)
    # How many more were in flight, for actions that the reader may not see.
    hidden: int = 0


def target_label(target: str, connection_name: str = "") -> str:
    if target == Stop.COMPANY:
        return _("Every AI in the company")
    if target in Product.values:
        return _("Every AI in %(product)s") % {"product": Product(target).label}
    return _("The connection “%(name)s”") % {"name": connection_name}


def target_in_a_sentence(target: str, connection_name: str) -> str:
    if target == Stop.COMPANY:
        return _("every AI in the company")
    if target in Product.values:
        return _("every AI in %(product)s") % {"product": Product(target).label}
    return _("the connection “%(name)s”") % {"name": connection_name}


def stops_reaching(connections: QuerySet[Connection]) -> QuerySet[Stop]:
    """Those of the company, of any product, and of these connections."""
    return Stop.objects.filter(Q(target__in=[Stop.COMPANY, *Product.values]) | Q(target__in=connections.values("id")))


def in_force(member: Member) -> list[Stopped]:
    """By target, the latest first, each with what was in flight when it was stopped."""
    stops = list(stops_reaching(visible_connections(member)).select_related("member__user").order_by("-at"))
    if not stops:
        return []
    names = dict(Connection.objects.filter(id__in={stop.target for stop in stops}).values_list("id", "name"))
    by_target: dict[str, Stopped] = {}
    for stop in stops:
        label = target_label(stop.target, names.get(stop.target, ""))
        by_target.setdefault(stop.target, Stopped(stop.target, label)).stops.append(stop)

    flying = _in_flight(stops)
    jobs = with_recipients(Job.objects.filter(id__in=set().union(*flying.values())))
    seen = set(visible_actions(member).filter(id__in={job.action_id for job in jobs}).values_list("id", flat=True))
    for target, job_ids in flying.items():
        stopped = by_target[target]
        stopped.in_flight = [job for job in jobs if job.id in job_ids and job.action_id in seen]
        stopped.hidden = len(job_ids) - len(stopped.in_flight)
    return list(by_target.values())


def _in_flight(stops: list[Stop]) -> dict[str, set[str]]:
    since = {(stop.target, stop.member_id): stop.at for stop in stops}
    flying: dict[str, set[str]] = {}
    for entry in Entry.objects.filter(kind=Kind.RIGHTS, event=Event.STOPPED, at__gte=min(since.values())):
        target = entry.facts["target"]
        at = since.get((target, entry.member_id or ""))
        if at and entry.at >= at:
            flying.setdefault(target, set()).update(entry.facts["in_flight"])
    return flying
