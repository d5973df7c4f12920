"""Which actions and journal entries a member may see and decide."""

from django.db.models import Q, QuerySet

from apps.gate.models import Action
from apps.grants.models import Connection
from apps.journal.models import Entry
from apps.tenancy.models import Member
from apps.tenancy.roles import Right


def visible_actions(member: Member) -> QuerySet[Action]:
    return Action.objects.all() if member.may(Right.SEE_ALL_ACTIONS) else Action.objects.filter(member=member)


def decidable_actions(member: Member) -> QuerySet[Action]:
    """Those of which `may_decide` holds."""
    actions = Action.objects.filter(product__in=member.open_products)
    if member.may(Right.DECIDE_ALL_ACTIONS):
        return actions
    return actions.filter(member=member) if member.may(Right.DECIDE_OWN_ACTIONS) else actions.none()


def may_decide(member: Member, action: Action) -> bool:
    own = member.may(Right.DECIDE_OWN_ACTIONS) and action.member_id == member.id
    return (own or member.may(Right.DECIDE_ALL_ACTIONS)) and action.product in member.open_products


def followed_connections(member: Member) -> QuerySet[Connection]:
    """Those whose whole journal the member may read."""
    return Connection.objects.all() if member.may(Right.SEE_ALL_ACTIONS) else Connection.objects.filter(member=member)


def visible_entries(member: Member) -> QuerySet[Entry]:
    """Their own means what they and their connections did, and what befell those connections.

    No index serves that in order: list them with `apps.gate.reading.journal_page`.
    """
    if member.may(Right.SEE_ALL_ACTIONS):
        return Entry.objects.all()
    return Entry.objects.filter(Q(member=member) | Q(connection_id__in=followed_connections(member).values("id")))
