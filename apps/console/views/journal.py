from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.utils.translation import gettext_lazy as _

from apps.console.forms.journal import SearchForm
from apps.console.lines import lines
from apps.console.searching import mentioning
from apps.core.paging import Page
from apps.core.refusal import not_found
from apps.gate.access import followed_connections, visible_entries
from apps.gate.reading import journal_page
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.journal.period import Period
from apps.tenancy.actor import Door, MemberRequest
from apps.tenancy.roles import Product, Right

DOORS = {
    Door.PAGE: _("On screen"),
    Door.REST: _("By the REST API"),
    Door.MCP: _("By MCP"),
    Door.COMMAND: _("By the operator's command"),
    Door.SERVER: _("By Gardefou itself"),
}


def journal(request: MemberRequest, product: str = "") -> HttpResponse:
    member = request.member
    kind, connection_id = request.GET.get("kind", ""), request.GET.get("connection", "")
    if (product and product not in member.company.products) or (kind and kind not in Kind.values):
        raise not_found()
    form = SearchForm(request.GET)
    page: Page[Entry] = Page([], None)
    if form.is_valid():
        term, days = form.cleaned_data["q"], (form.cleaned_data["first_day"], form.cleaned_data["last_day"])
        page = journal_page(
            member,
            request.GET.get("cursor"),
            product=product,
            connection_id=connection_id,
            kind=kind,
            seqs=Period(*days).seqs() if any(days) else None,
            among=mentioning(member.company_id, term) if term else None,
        )
    context = {
        "form": form,
        "product": Product(product).label if product else "",
        "page": page,
        "lines": lines(member, page.items),
        "kinds": Kind.choices,
        "kind": kind,
        "connections": followed_connections(member).select_related("member__user").order_by("name", "id"),
        "connection_id": connection_id,
        "sees_all": member.may(Right.SEE_ALL_ACTIONS),
    }
    return render(request, "console/journal/list.html", context)


def entry(request: MemberRequest, seq: str) -> HttpResponse:
    member = request.member
    found = list(visible_entries(member).filter(seq=seq).select_related("member__user"))
    if not found:
        raise not_found()
    context = {
        "entry": found[0],
        "line": lines(member, found)[0],
        "door": DOORS[Door(found[0].door)],
        "reads_acceptances": member.may(Right.EXPORT_EVIDENCE),
    }
    return render(request, "console/journal/entry.html", context)


urlpatterns = [
    path("journal/", journal, name="journal"),
    re_path(r"^journal/(?P<seq>[0-9]{1,18})/$", entry, name="journal-entry"),
    path("journal/<slug:product>/", journal, name="product-journal"),
]
