"""The actions that need a person."""

from django.db.models import QuerySet

from apps.gate import actions
from apps.gate.access import decidable_actions, visible_actions
from apps.gate.models import Action, State
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right


def pending_for(member: Member) -> QuerySet[Action]:
    return (_concerning(member) & actions.waiting()).defer("payload").order_by("expires_at", "id")


def stuck_for(member: Member) -> QuerySet[Action]:
    """Held work, and work whose outcome is unknown."""
    # Said twice, or SQLite walks through all of the member's or the company's actions to find these few.
    stuck = Action.objects.filter(state__in=[State.HELD, State.UNKNOWN], product__in=Product.values)
    return (_concerning(member) & stuck).filter(id__in=stuck.values("id"))


def _concerning(member: Member) -> QuerySet[Action]:
    """What the member can decide. One who decides nothing watches all that they may see."""
    decides = member.may(Right.DECIDE_OWN_ACTIONS)
    rows = decidable_actions(member) if decides else visible_actions(member).filter(product__in=Product.values)
    return rows.select_related("connection", "member__user")
