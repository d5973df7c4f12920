"""Who may do what: the role table, as data."""

from collections.abc import Collection
from enum import Enum, auto

from django.db import models
from django.utils.translation import gettext_lazy as _


class Product(models.TextChoices):
    LEAD = "lead", "Lead"
    MEDIA = "media", "Media"
    MAIL = "mail", "Mail"


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    DEVELOPER = "developer", _("Developer")
    USER = "user", _("User")
    COMPLIANCE = "compliance", _("Compliance")


class Right(Enum):
    WORK = auto()
    LOOSEN = auto()
    TIGHTEN_ANY_CONNECTION = auto()
    TIGHTEN_LEAD_AND_MAIL = auto()
    TIGHTEN_MEDIA = auto()
    SEE_ALL_ACTIONS = auto()
    DECIDE_OWN_ACTIONS = auto()
    DECIDE_ALL_ACTIONS = auto()
    READ_SETTINGS = auto()
    STOP_EVERYTHING = auto()
    RESUME = auto()
    EXPORT_EVIDENCE = auto()
    MANAGE = auto()


RIGHTS: dict[str, frozenset[Right]] = {
    Role.ADMIN: frozenset(Right),
    Role.DEVELOPER: frozenset(
        {
            Right.WORK,
            Right.TIGHTEN_ANY_CONNECTION,
            Right.TIGHTEN_LEAD_AND_MAIL,
            Right.DECIDE_OWN_ACTIONS,
            Right.READ_SETTINGS,
            Right.STOP_EVERYTHING,
        }
    ),
    Role.USER: frozenset({Right.WORK, Right.DECIDE_OWN_ACTIONS}),
    Role.COMPLIANCE: frozenset(
        {Right.SEE_ALL_ACTIONS, Right.READ_SETTINGS, Right.STOP_EVERYTHING, Right.EXPORT_EVIDENCE}
    ),
}


def open_products(role: str, opened: Collection[str], enabled: Collection[str]) -> list[str]:
    """The products that a member works in, out of those `enabled` for the company."""
    if Right.WORK not in RIGHTS[role]:
        return []
    return [product for product in enabled if role == Role.ADMIN or product in opened]
