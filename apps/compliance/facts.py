"""An acceptance in words, for its page and its certificate."""

from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from apps.core.canonical import timestamp
from apps.grants import wording
from apps.grants.models import Acceptance, Connection
from apps.tenancy.roles import Product

NOTHING = "—"


class Fact(NamedTuple):
    label: str
    value: str
    is_code: bool = False


def facts_of(acceptance: Acceptance) -> list[Fact]:
    factors = {"totp": _("Code from an authenticator app"), "recovery_code": _("Recovery code")}
    return [
        Fact(_("Name typed"), acceptance.typed_name),
        Fact(_("Account"), acceptance.account),
        Fact(_("Role"), acceptance.get_role_display()),
        Fact(_("Time in UTC"), timestamp(acceptance.at), is_code=True),
        Fact(_("Second factor"), factors.get(acceptance.second_factor, NOTHING)),
        Fact(_("IP address"), acceptance.ip or NOTHING),
        Fact(_("Browser"), acceptance.browser or NOTHING),
        Fact(_("Products"), ", ".join(str(Product(each).label) for each in acceptance.products) or NOTHING),
        Fact(_("Language"), acceptance.language),
        Fact(_("Version of the text"), str(acceptance.version)),
        Fact(_("SHA-256 of the text"), acceptance.text_sha256, is_code=True),
        Fact(_("Acceptance id"), acceptance.id, is_code=True),
        Fact(_("Member id"), acceptance.member_id, is_code=True),
        Fact(_("Company id"), acceptance.company_id, is_code=True),
    ]


def changes_of(acceptances: list[Acceptance]) -> list[list[dict[str, Any]]]:
    targets = {change["target"] for each in acceptances for change in each.changes}
    names = dict(Product.choices) | dict(Connection.objects.filter(id__in=targets).values_list("id", "name"))
    return [
        [
            c | {"whose": names[c["target"]], "line": wording.describe_change(c["name"], c["before"], c["after"])}
            for c in each.changes
        ]
        for each in acceptances
    ]
