"""Stop everything, for the company, a product or a connection; and resume."""

from django.db.models import Q, QuerySet

from apps.accounts import second_factor
from apps.core.refusal import not_found
from apps.gate.models import Action
from apps.grants.access import visible_connections
from apps.grants.models import Stop
from apps.jobs.models import Job, JobState
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.tenancy.actor import Actor, require, rights_changed
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find


def require_may_stop(member: Member, target: str) -> None:
    """`target` is `Stop.COMPANY`, a product or a connection's id."""
    is_wide = target == Stop.COMPANY or target in Product.values
    if is_wide or find(visible_connections(member), target).member_id != member.id:
        require(member, Right.STOP_EVERYTHING)


def stop(actor: Actor, target: str) -> list[Job]:
    """Returns the jobs that were already in flight. No other leaves from here on."""
    with acting(actor, tightening=True) as member:
        require_may_stop(member, target)
        flying = list(Job.objects.filter(state=JobState.SENDING, action_id__in=covered_by(target).values("id")))
        _, created = Stop.objects.get_or_create(
            target=target, member=member, defaults={"by_ai": bool(actor.connection_id)}
        )
        if created:
            _tell(Event.STOPPED, actor, target, in_flight=[job.id for job in flying])
            rights_changed(actor)
        return flying


def resume(actor: Actor, target: str, code: str) -> None:
    """Held work stays held, for the Admin to release or cancel. Call it outside any transaction."""
    with acting(actor, Right.RESUME) as member:
        _stops_of(target)
    method = second_factor.verify(member.user, code)
    with acting(actor, Right.RESUME):
        _stops_of(target).delete()
        _tell(Event.RESUMED, actor, target, second_factor=method)


def covered_by(target: str) -> QuerySet[Action]:
    """The AIs' actions that a stop of this target reaches."""
    by_an_ai = Action.objects.exclude(connection=None)
    return by_an_ai if target == Stop.COMPANY else by_an_ai.filter(Q(product=target) | Q(connection_id=target))


def _stops_of(target: str) -> QuerySet[Stop]:
    if target not in Stop.objects.values_list("target", flat=True):
        raise not_found()
    return Stop.objects.filter(target=target)


def _tell(event: Event, actor: Actor, target: str, **data: object) -> None:
    is_product = target in Product.values
    connection_id = None if is_product or target == Stop.COMPANY else target
    record(event, actor, product=target * is_product, connection_id=connection_id, data={"target": target, **data})
