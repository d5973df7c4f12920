from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from apps.console.lines import lines
from apps.console.waiting import pending_for, stuck_for
from apps.gate.access import visible_actions
from apps.gate.models import State
from apps.gate.reading import journal_page
from apps.grants.access import not_ended, visible_connections
from apps.grants.models import Connection, Policy, Stop
from apps.grants.vocabulary import FIRST_CAPS, Effect, scope_of
from apps.grants.wording import describe_rules, scope_label
from apps.mailboxes.senders import mailboxes
from apps.tenancy.actor import MemberRequest
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right

SHOWN = 5


def home(request: MemberRequest) -> HttpResponse:
    member = request.member
    connections = list(visible_connections(member).filter(not_ended()).order_by("name", "id"))
    policies = Policy.by_product()
    stops = set(Stop.objects.values_list("target", flat=True))
    context = {
        "pending": pending_for(member)[:SHOWN],
        "stuck_count": stuck_for(member).count(),
        "decides": member.may(Right.DECIDE_OWN_ACTIONS),
        "steps": _first_steps(member, bool(connections)),
        "connections": [_powers(connection, policies, stops) for connection in connections],
        "lines": lines(member, journal_page(member, None, limit=SHOWN).items),
    }
    return render(request, "console/home/home.html", context)


def _first_steps(member: Member, is_connected: bool) -> dict[str, bool] | None:
    """None once an AI's request has gone further than waiting."""
    asked = visible_actions(member).filter(connection__isnull=False)
    if not member.may(Right.WORK) or asked.exclude(state=State.PENDING).exists():
        return None
    return {
        "needs_mailbox": Product.MAIL in member.open_products,
        "adds_mailbox": member.may(Right.MANAGE),
        "has_mailbox": mailboxes().exists(),
        "is_connected": is_connected,
        "has_asked": asked.exists(),
    }


def _powers(connection: Connection, policies: dict[str, Policy], stops: set[str]) -> dict[str, Any]:
    """Its scopes, grouped under the sentence that the two levels add up to."""
    reads: list[str] = []
    rules: dict[str, list[str]] = {}
    products = connection.member.open_products
    for product in (each for each in products if each not in stops):
        if scope_of(product, Effect.READ) in connection.scopes:
            reads.append(str(Product(product).label))
        for effect in FIRST_CAPS[product]:
            if (scope := scope_of(product, effect)) in connection.scopes:
                sentence = describe_rules(effect, policies[product].rule(effect), connection.rule(effect))
                rules.setdefault(sentence, []).append(scope_label(scope))
    return {
        "connection": connection,
        "is_stopped": not stops.isdisjoint((Stop.COMPANY, connection.id)),
        "stopped_in": [Product(product).label for product in products if product in stops],
        "reads": reads,
        "rules": list(rules.items()),
    }


urlpatterns = [path("", home, name="home")]
