"""The sidebar: what each member is offered. The views check rights again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Entry:
    label: "StrOrPromise"
    icon: str
    url_name: str
    right: Right | None = None
    takes_product: bool = False


MAIN = [
    Entry(_("Home"), "house", "home"),
    Entry(_("Approvals"), "inbox", "approvals"),
    Entry(_("What your AI did"), "scroll-text", "journal"),
    Entry(_("Connections"), "plug", "connections"),
]
IN_ONE_PRODUCT: dict[str, list[Entry]] = {
    Product.MAIL: [
        Entry(_("Messages"), "mails", "mail:messages", Right.WORK),
        Entry(_("Write a mail"), "square-pen", "mail:compose", Right.WORK),
        Entry(_("Mailboxes"), "server", "mailboxes:list", Right.MANAGE),
        Entry(_("Sandbox"), "flask-conical", "mailboxes:sandbox", Right.WORK),
    ]
}
IN_EVERY_PRODUCT = [
    Entry(_("AI settings"), "sliders-horizontal", "policy", Right.READ_SETTINGS, takes_product=True),
    Entry(_("AI activity"), "history", "product-journal", takes_product=True),
]
COMPANY = [
    Entry(_("Team"), "users", "team", Right.READ_SETTINGS),
    Entry(_("Acceptances"), "file-check", "acceptances", Right.EXPORT_EVIDENCE),
    Entry(_("Evidence"), "file-archive", "evidence", Right.EXPORT_EVIDENCE),
    Entry(_("Webhooks"), "webhook", "webhooks:list", Right.MANAGE),
    Entry(_("Past settings"), "calendar-clock", "history", Right.EXPORT_EVIDENCE),
    Entry(_("Personal data"), "eraser", "privacy", Right.EXPORT_EVIDENCE),
    Entry(_("API reference"), "book-open", "api-docs"),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    if not member:
        return {}
    # Templates call it, so only a page that draws the sidebar pays for it.
    return {"navigation": lambda: _sections(member, request.path)}


def _sections(member: Member, path: str) -> list[dict[str, Any]]:
    sections: list[dict[str, Any]] = [{"links": list(_links(member, MAIN))}]
    for product in Product:
        works = product in member.open_products
        if works or (product in member.company.products and member.may(Right.READ_SETTINGS)):
            entries = (IN_ONE_PRODUCT.get(product, []) if works else []) + IN_EVERY_PRODUCT
            sections.append({"title": product.label, "links": list(_links(member, entries, product))})
    sections.append({"title": _("Company"), "links": list(_links(member, COMPANY))})

    links = [link for section in sections for link in section["links"]]
    above = [link for link in links if path == link["url"] or (link["url"] != "/" and path.startswith(link["url"]))]
    if above:
        max(above, key=lambda link: len(link["url"]))["current"] = True
    return sections


def _links(member: Member, entries: list[Entry], product: str = "") -> Iterator[dict[str, Any]]:
    for entry in entries:
        if entry.right is None or member.may(entry.right):
            url = reverse(entry.url_name, args=[product] if entry.takes_product else [])
            yield {"entry": entry, "url": url}
