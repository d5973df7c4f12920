from collections.abc import Iterable, Iterator
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.views.common import posted
from apps.console.forms.settings import PolicyForm
from apps.console.views.warnings import after_change
from apps.core.forms import showing_refusals
from apps.core.paging import Page, page
from apps.core.refusal import not_found
from apps.gate.caps import Usage
from apps.gate.counters import day_of
from apps.grants import wording
from apps.grants.access import may_tighten, not_ended, scopes_in_force, stopped_targets, visible_connections
from apps.grants.changing import change_settings
from apps.grants.models import Connection, Policy, Stop
from apps.grants.vocabulary import FIRST_CAPS, FIRST_CONNECTION_CAPS, Effect, Mode, scope_of
from apps.tenancy.actor import MemberRequest, forbidden, require
from apps.tenancy.roles import Product, Right

VERSIONS_PER_PAGE = 15


def policy(request: MemberRequest, product: str) -> HttpResponse:
    member = request.member
    require(member, Right.READ_SETTINGS)
    if product not in member.company.products:
        raise not_found()
    shown = Policy.of(product)
    editable = may_tighten(member, shown)
    form = PolicyForm(posted(request), shown, offers_looser=member.may(Right.LOOSEN))
    if form.is_bound and not editable:
        raise forbidden()
    if form.is_valid():
        with showing_refusals(form):
            return after_change(request, change_settings(request.actor, {product: form.edited()}))
    context = {
        "product": Product(product).label,
        "form": form,
        "editable": editable,
        "effects": list(_effects(request, shown, form)),
        "may_read_acceptances": member.may(Right.EXPORT_EVIDENCE),
        "not_covered": wording.not_covered(),
        "history": history_of(request, shown),
    }
    return render(request, "console/policies/policy.html", context)


def used_today(request: MemberRequest, targets: Iterable[str]) -> Usage:
    return Usage(day_of(timezone.now(), request.member.company.time_zone), targets, FIRST_CONNECTION_CAPS)


def history_of(request: MemberRequest, level: Policy | Connection) -> Page[dict[str, Any]]:
    versions = level.history.select_related("history_user").order_by("-history_id")
    items, cursor = page(versions, request.GET.get("cursor"), VERSIONS_PER_PAGE, by="history_id")
    earlier = versions.filter(history_id__lt=cursor).first() if cursor else None
    if earlier is None and isinstance(level, Policy):
        earlier = Policy.first_offered(level.product)
    rows = [
        {
            "at": version.history_date,
            "by": version.history_user,
            "lines": list(_differences(before, version)) if before else [_("Created.")],
            "acceptances": set(version.acceptances.values()) - set(before.acceptances.values() if before else ()),
        }
        for version, before in zip(items, [*items[1:], earlier], strict=False)
    ]
    return Page(rows, cursor)


def _differences(before: Any, after: Any) -> Iterator[str]:
    for name, value in sorted(after.settings.items()):
        was = before.settings.get(name, False)
        if value != was or after.acceptances.get(name) not in (None, before.acceptances.get(name)):
            yield wording.describe_change(name, was, value)
    if after.instance_type is Connection:
        if after.key_id != before.key_id:
            yield _("Key replaced.") if before.key_id else _("Key issued.")
        if after.revoked_at != before.revoked_at:
            yield _("Revoked.")


def _effects(request: MemberRequest, shown: Policy, form: PolicyForm) -> Iterator[dict[str, Any]]:
    product = shown.product
    used, stops = used_today(request, [product]), stopped_targets()
    connections = visible_connections(request.member).filter(not_ended()).order_by("name", "id")
    held = [(connection, scopes_in_force(connection)) for connection in connections]
    for effect in FIRST_CAPS[product]:
        rule = shown.rule(effect)
        holders = [
            {
                "connection": connection,
                "allowed": wording.describe_rules(effect, rule, connection.rule(effect)),
                "is_stopped": not stops.isdisjoint((Stop.COMPANY, product, connection.id)),
            }
            for connection, scopes in held
            if scope_of(product, effect) in scopes
        ]
        yield {
            "label": Effect(effect).label,
            "rule": rule,
            "mode": Mode(rule.mode).label,
            "cap": wording.amount(effect, rule.cap),
            "used": used.of(product, effect),
            "fields": form.rule_fields(effect),
            "holders": holders,
        }


urlpatterns = [path("settings/<slug:product>/", policy, name="policy")]
