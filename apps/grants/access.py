"""Which policies and connections a member may see and tighten."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.grants.models import Connection, GrantRequest, Level, Policy, Stop
from apps.grants.vocabulary import scopes_open_to
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right


def visible_connections(member: Member) -> QuerySet[Connection]:
    connections = Connection.objects.select_related("member__user", "member__company")
    return connections if member.may(Right.READ_SETTINGS) else connections.filter(member=member)


def not_ended(prefix: str = "") -> Q:
    """The filter for connections that still work, reached through `prefix`."""
    unexpired = Q(**{f"{prefix}expires_at": None}) | Q(**{f"{prefix}expires_at__gt": timezone.now()})
    return unexpired & Q(**{f"{prefix}revoked_at": None, f"{prefix}member__removed_at": None})


def open_requests() -> QuerySet[GrantRequest]:
    requests = GrantRequest.objects.filter(not_ended("connection__"), state=GrantRequest.State.OPEN)
    return requests.select_related("connection__member__user", "connection__member__company")


def scopes_in_force(connection: Connection) -> list[str]:
    """Those it holds that its member's role and products still allow."""
    allowed = scopes_open_to(connection.member.role, connection.member.open_products)
    return [scope for scope in connection.scopes if scope in allowed]


def stopped_targets() -> set[str]:
    return set(Stop.objects.values_list("target", flat=True))


def may_tighten(member: Member, level: Level) -> bool:
    if isinstance(level, Policy):
        return member.may(Right.TIGHTEN_MEDIA if level.product == Product.MEDIA else Right.TIGHTEN_LEAD_AND_MAIL)
    return member.may(Right.TIGHTEN_ANY_CONNECTION) or (isinstance(level, Connection) and level.member_id == member.id)
