from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts.views.common import posted
from apps.console.forms.connections import EditConnectionForm, KeyConnectionForm
from apps.console.snippets import PLACEHOLDER_KEY, mcp_url, snippets
from apps.console.views.policies import history_of, used_today
from apps.console.views.warnings import after_change, warning_url
from apps.core.forms import showing_refusals
from apps.core.paging import page
from apps.core.refusal import Code, Refusal
from apps.grants import wording
from apps.grants.access import may_tighten, open_requests, scopes_in_force, stopped_targets, visible_connections
from apps.grants.changing import change_settings, decline_request, policies_in_the_way
from apps.grants.connections import create_with_key, may_rotate, revoke_connection, rotate_key
from apps.grants.models import Connection, GrantRequest, Policy, Stop
from apps.grants.vocabulary import FIRST_CONNECTION_CAPS, Effect, Mode, Settings
from apps.tenancy.actor import MemberRequest, forbidden
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find


def connection_list(request: MemberRequest) -> HttpResponse:
    shown = page(visible_connections(request.member), request.GET.get("cursor"))
    stops, policies = stopped_targets(), Policy.by_product()
    asked = open_requests().order_by("id") if request.member.may(Right.LOOSEN) else []
    context = {
        "page": shown,
        "rows": [(each, _scopes_by_product(each), _is_stopped(each, stops)) for each in shown.items],
        "requests": [_request(each, policies, request.path) for each in asked],
        "is_admin": request.member.may(Right.LOOSEN),
        "mcp_url": mcp_url(),
    }
    return render(request, "console/connections/list.html", context)


def create(request: MemberRequest) -> HttpResponse:
    form = KeyConnectionForm(posted(request), request.member)
    if form.is_valid():
        connection_id = form.cleaned_data["connection_id"]
        try:
            created, changed, key = create_with_key(request.actor, **form.arguments(), connection_id=connection_id)
        except Refusal as refusal:
            if refusal.code == Code.CONFLICT:
                return _sent_twice(request, refusal, connection_id)
            form.add_error(None, refusal.message)
        else:
            to_accept = form.with_policies(changed.to_accept)
            review_url = warning_url(to_accept, reverse("connection", args=[created.id])) if to_accept else ""
            asked = _lines(created, changed.requested.get(created.id, {}))
            return _show_once(request, created, key, review_url=review_url, asked=asked)
    return render(request, "console/connections/create.html", {"form": form, "mcp_url": mcp_url()})


def connection(request: MemberRequest, connection_id: str) -> HttpResponse:
    member = request.member
    shown = find(visible_connections(member), connection_id)
    form = EditConnectionForm(posted(request), member, shown)
    may_end = may_tighten(member, shown)
    editable = may_end and member.may(Right.WORK) and not shown.has_ended
    if form.is_valid():
        with showing_refusals(form):
            changed = change_settings(request.actor, {shown.id: form.edited()})
            return after_change(request, replace(changed, to_accept=form.with_policies(changed.to_accept)))
    if form.is_bound and not editable:
        raise (
            Refusal(Code.CONFLICT, _("This connection was revoked or has expired.")) if shown.has_ended else forbidden()
        )
    stops, policies = stopped_targets(), Policy.by_product()
    latest = shown.requests.order_by("id").last()
    context = {
        "connection": shown,
        "is_stopped": _is_stopped(shown, stops),
        "abilities": list(_abilities(request, shown, policies, stops)),
        "asked": latest and _request(latest, policies, request.path),
        "form": form if editable else None,
        "is_admin": member.may(Right.LOOSEN),
        "may_rotate": may_rotate(member, shown),
        "may_revoke": may_end and not shown.revoked_at,
        "may_read_journal": member.may(Right.SEE_ALL_ACTIONS) or shown.member_id == member.id,
        "may_read_acceptances": member.may(Right.EXPORT_EVIDENCE),
        "snippets": snippets(PLACEHOLDER_KEY, with_mail=Product.MAIL in shown.member.open_products),
        "history": history_of(request, shown),
    }
    return render(request, "console/connections/connection.html", context)


def rotate(request: MemberRequest, connection_id: str) -> HttpResponse:
    shown = find(visible_connections(request.member), connection_id)
    if request.method == "POST":
        try:
            key = rotate_key(request.actor, shown.id, replacing=request.POST.get("key_id", ""))
        except Refusal as refusal:
            if refusal.code != Code.CONFLICT:
                raise
            return _sent_twice(request, refusal, shown.id)
        return _show_once(request, shown, key, rotated=True)
    if not may_rotate(request.member, shown):
        raise Refusal(Code.FORBIDDEN, _("Only its own member can replace the key of a working connection."))
    return render(request, "console/connections/rotate.html", {"connection": shown})


def revoke(request: MemberRequest, connection_id: str) -> HttpResponse:
    shown = find(visible_connections(request.member), connection_id)
    if request.method == "POST":
        revoke_connection(request.actor, shown.id)
        messages.success(request, _("“%(name)s” is revoked.") % {"name": shown.name})
        return redirect("connections")
    if not may_tighten(request.member, shown):
        raise forbidden()
    return render(request, "console/connections/revoke.html", {"connection": shown})


@require_POST
def decline(request: MemberRequest, request_id: str) -> HttpResponse:
    decline_request(request.actor, request_id)
    messages.success(request, _("The request is declined. The connection stays as it is."))
    return redirect("connections")


def _show_once(request: MemberRequest, shown: Connection, key: str, **more: Any) -> HttpResponse:
    """In the answer to the POST itself, so that the key is kept nowhere."""
    examples = snippets(key, with_mail=Product.MAIL in request.member.open_products)
    context = {"connection": shown, "key": key, "snippets": examples, **more}
    return render(request, "console/connections/key.html", context)


def _sent_twice(request: MemberRequest, refusal: Refusal, connection_id: str) -> HttpResponse:
    messages.warning(request, refusal.message)
    return redirect("connection", connection_id)


def _is_stopped(shown: Connection, stops: set[str]) -> bool:
    return not stops.isdisjoint((Stop.COMPANY, shown.id))


def _scopes_by_product(shown: Connection) -> list[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = {}
    for scope in scopes_in_force(shown):
        product, _colon, effect = scope.partition(":")
        if product in Product.values:
            groups.setdefault(str(Product(product).label), []).append(str(Effect(effect).label))
        else:
            groups.setdefault("", []).append(wording.scope_label(scope))
    return list(groups.items())


def _lines(shown: Connection, wanted: Settings) -> list[str]:
    now = {name: shown.settings.get(name, False) for name in sorted(wanted)}
    return [wording.describe_change(name, was, wanted[name]) for name, was in now.items() if was != wanted[name]]


def _request(asked: GrantRequest, policies: dict[str, Policy], back: str) -> dict[str, Any]:
    own = asked.connection
    wanted = {own.id: asked.settings}
    closed = policies_in_the_way(own.member, own.settings, asked.settings, policies)
    return {
        "request": asked,
        "lines": _lines(own, asked.settings),
        "review_url": warning_url(wanted, back),
        "review_both_url": warning_url(wanted | closed, back) if closed else "",
    }


def _abilities(
    request: MemberRequest, shown: Connection, policies: dict[str, Policy], stops: set[str]
) -> Iterator[dict[str, Any]]:
    used = used_today(request, [shown.id, *policies])
    for scope in scopes_in_force(shown):
        product, _colon, effect = scope.partition(":")
        ability: dict[str, Any] = {"label": wording.scope_label(scope)}
        ability["is_stopped"] = product in policies and (product in stops or _is_stopped(shown, stops))
        if effect in FIRST_CONNECTION_CAPS:
            rules = {product: policies[product].rule(effect), shown.id: shown.rule(effect)}
            ability["allowed"] = wording.describe_rules(effect, *rules.values())
            if all(rule.mode == Mode.ALONE for rule in rules.values()):
                left = min(rule.cap - used.of(target, effect) for target, rule in rules.items())
                ability["left"] = wording.amount(effect, max(0, left))
            else:
                ability["held_by_policy"] = rules[shown.id].mode == Mode.ALONE
        yield ability


urlpatterns = [
    path("connections/", connection_list, name="connections"),
    path("connections/new/", create, name="connection-create"),
    path("connections/requests/<slug:request_id>/decline/", decline, name="request-decline"),
    path("connections/<slug:connection_id>/", connection, name="connection"),
    path("connections/<slug:connection_id>/rotate/", rotate, name="connection-rotate"),
    path("connections/<slug:connection_id>/revoke/", revoke, name="connection-revoke"),
]
