"""Effects, modes and scopes, and what a new policy or connection starts with."""

from collections.abc import Collection

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.tenancy.roles import RIGHTS, Product, Right


class Effect(models.TextChoices):
    READ = "read", _("Read")
    WRITE = "write", _("Create and edit")
    SPEND = "spend", _("Spend credits")
    SEND = "send", _("Send mails")
    PUBLISH = "publish", _("Publish posts")
    DELETE = "delete", _("Delete records")


class Mode(models.TextChoices):
    """From the tightest to the loosest."""

    OFF = "off", _("Off")
    CLICK = "click", _("Waits for a click")
    ALONE = "alone", _("Alone")


SENSITIVE = frozenset({Effect.SPEND, Effect.SEND, Effect.PUBLISH, Effect.DELETE})
MAX_CAP = 1_000_000

FIRST_CAPS: dict[str, dict[str, int]] = {
    Product.LEAD: {Effect.WRITE: 5000, Effect.SPEND: 50, Effect.SEND: 20, Effect.DELETE: 50},
    Product.MEDIA: {Effect.WRITE: 5000, Effect.SPEND: 100, Effect.PUBLISH: 5, Effect.DELETE: 10},
    Product.MAIL: {Effect.WRITE: 5000, Effect.SEND: 200, Effect.DELETE: 10},
}
# A connection's cap counts across products. It starts at the largest of theirs.
FIRST_CONNECTION_CAPS: dict[str, int] = {
    effect: max(caps.get(effect, 0) for caps in FIRST_CAPS.values()) for effect in Effect if effect != Effect.READ
}

TIGHTEN = "guardrails:tighten"
EVIDENCE = "evidence:read"
PLAIN_SCRIPT = "plain_script"

# A policy or a connection holds its settings as names and values: "send.mode", "send.cap", a scope, or PLAIN_SCRIPT.
Value = str | int | bool
Settings = dict[str, Value]


def scope_of(product: str, effect: str) -> str:
    return f"{product}:{effect}"


def mode_of(effect: str) -> str:
    return f"{effect}.mode"


def cap_of(effect: str) -> str:
    return f"{effect}.cap"


def product_scopes(product: str) -> list[str]:
    return [scope_of(product, effect) for effect in (Effect.READ, *FIRST_CAPS[product])]


SCOPES = [*(scope for product in Product for scope in product_scopes(product)), TIGHTEN, EVIDENCE]
SENSITIVE_SCOPES = frozenset(scope for scope in SCOPES if scope.partition(":")[2] in SENSITIVE)


def scopes_open_to(role: str, products: Collection[str]) -> list[str]:
    """The scopes that a connection of a member with this role and these open products can hold."""
    scopes = [scope for product in products for scope in product_scopes(product)]
    rights = RIGHTS[role]
    return scopes + [TIGHTEN] * (Right.WORK in rights) + [EVIDENCE] * (Right.EXPORT_EVIDENCE in rights)


def first_settings(caps: dict[str, int]) -> Settings:
    settings: Settings = {}
    for effect, cap in caps.items():
        settings[mode_of(effect)] = (Mode.CLICK if effect in SENSITIVE else Mode.ALONE).value
        settings[cap_of(effect)] = cap
    return settings


def looseness(value: Value) -> int:
    """Orders the values of one setting: higher lets more through."""
    return Mode.values.index(value) if isinstance(value, str) else int(value)
