"""Policies, connections and roles as they stood at a given time."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.grants import wording
from apps.grants.models import Connection, Level, Policy
from apps.grants.vocabulary import FIRST_CAPS, FIRST_CONNECTION_CAPS, PLAIN_SCRIPT, Effect, scopes_open_to
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.models import Company, Member
from apps.tenancy.roles import Product, Right, open_products

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


class MomentForm(forms.Form):
    at = forms.DateTimeField(
        label=_("Date and time"), widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    )

    def clean_at(self) -> datetime:
        return min(max(self.cleaned_data["at"], EARLIEST), timezone.now())


def history(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    company = request.member.company
    asked = MomentForm({"at": request.GET.get("at") or timezone.now()})
    context: dict[str, Any] = {"form": asked, "company": company}
    if asked.is_valid():
        at = asked.cleaned_data["at"]
        context |= {"at": at, "form": MomentForm(initial={"at": at})}
        # The form stops at seconds, so a whole second counts as that time.
        moment = at if at.microsecond else at + timedelta(microseconds=999_999)
        if moment >= company.created_at:
            context |= _as_of(company, moment)
    return render(request, "compliance/history/history.html", context)


def _as_of(company: Company, moment: datetime) -> dict[str, Any]:
    stored = {version.product: version.instance for version in _versions(Policy, moment)}
    members = {
        version.id: {"version": version, "products": open_products(version.role, version.products, company.products)}
        for version in _versions(Member, moment).filter(removed_at=None).select_related("user")
    }
    live = _versions(Connection, moment).filter(revoked_at=None).exclude(expires_at__lte=moment)
    return {
        "policies": [
            {
                "product": Product(product).label,
                "rules": _rules(stored.get(product) or Policy.first_offered(product), FIRST_CAPS[product]),
            }
            for product in company.products
        ],
        "members": [(each["version"], [Product(name).label for name in each["products"]]) for each in members.values()],
        "connections": [_connection(each, members[each.member_id]) for each in live if each.member_id in members],
    }


def _versions(model: Any, moment: datetime) -> Any:
    latest = model.history.filter(history_date__lte=moment).order_by().values("id").annotate(last=Max("history_id"))
    return model.history.filter(history_id__in=latest.values("last")).order_by("id")


def _connection(version: Any, member: dict[str, Any]) -> dict[str, Any]:
    then = Connection(settings=version.settings, acceptances=version.acceptances)
    allowed = scopes_open_to(member["version"].role, member["products"])
    scopes = [scope for scope in then.scopes if scope in allowed]
    effects = {scope.partition(":")[2] for scope in scopes}
    return {
        "version": version,
        "member": member["version"].user,
        "scopes": [(wording.scope_label(scope), then.acceptances.get(scope)) for scope in scopes],
        "plain_script": then.acceptances.get(PLAIN_SCRIPT) if then.is_plain_script else None,
        "rules": _rules(then, {effect: cap for effect, cap in FIRST_CONNECTION_CAPS.items() if effect in effects}),
    }


def _rules(level: Level, effects: dict[str, int]) -> list[dict[str, Any]]:
    rules = {effect: level.rule(effect) for effect in effects}
    return [
        {
            "effect": Effect(effect).label,
            "words": wording.describe_rules(effect, rule),
            "acceptances": sorted(set(rule.acceptances) - {""}),
        }
        for effect, rule in rules.items()
    ]


urlpatterns = [path("history/", history, name="history")]
