"""What every signed-in page tells: how much waits, and whether an AI is stopped."""

from functools import cache
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.console.stops import stops_reaching
from apps.gate import actions
from apps.gate.access import decidable_actions
from apps.grants.access import not_ended, visible_connections
from apps.grants.models import Stop
from apps.tenancy.models import Member
from apps.tenancy.roles import Product


def alerts(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    if not member:
        return {}
    # Templates call them, so only a page that draws the shell pays, and once.
    return {
        "waiting_count": cache(lambda: (decidable_actions(member) & actions.waiting()).count()),
        "stop_notice": cache(lambda: _stop_notice(member)),
    }


def _stop_notice(member: Member) -> str:
    targets = set(stops_reaching(visible_connections(member).filter(not_ended())).values_list("target", flat=True))
    if Stop.COMPANY in targets:
        return _("Every AI in the company is stopped.")
    if products := [str(product.label) for product in Product if product in targets]:
        return _("Every AI is stopped in %(products)s.") % {"products": ", ".join(products)}
    if count := len(targets):
        words = ngettext("%(count)s connection is stopped.", "%(count)s connections are stopped.", count)
        return words % {"count": count}
    return ""
