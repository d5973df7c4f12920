from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from apps.core.paging import page
from apps.grants import wording
from apps.grants.models import Acceptance, Connection
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find


def acceptance_list(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    shown = page(Acceptance.objects.defer("text"), request.GET.get("cursor"))
    context = {"page": shown, "rows": _with_changes(shown.items), "not_covered": wording.not_covered()}
    return render(request, "compliance/acceptances/list.html", context)


def acceptance(request: MemberRequest, acceptance_id: str) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    [(found, changes)] = _with_changes([find(Acceptance.objects, acceptance_id)])
    context = {
        "acceptance": found,
        "changes": changes,
        "record": found.as_record(),
        "products": [Product(product).label for product in found.products],
        "not_covered": wording.not_covered(),
    }
    return render(request, "compliance/acceptances/acceptance.html", context)


def _with_changes(acceptances: list[Acceptance]) -> list[tuple[Acceptance, list[dict[str, object]]]]:
    targets = {change["target"] for each in acceptances for change in each.changes}
    names = dict(Product.choices) | dict(Connection.objects.filter(id__in=targets).values_list("id", "name"))
    return [
        (
            each,
            [
                c | {"whose": names[c["target"]], "line": wording.describe_change(c["name"], c["before"], c["after"])}
                for c in each.changes
            ],
        )
        for each in acceptances
    ]


urlpatterns = [
    path("acceptances/", acceptance_list, name="acceptances"),
    path("acceptances/<slug:acceptance_id>/", acceptance, name="acceptance"),
]
