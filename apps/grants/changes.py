"""From the settings that someone wants to the changes that this means. Nothing is written here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.grants.access import visible_connections
from apps.grants.models import Connection, Policy
from apps.grants.vocabulary import (
    MAX_CAP,
    PLAIN_SCRIPT,
    SCOPES,
    Effect,
    Mode,
    Settings,
    Value,
    cap_of,
    looseness,
    scopes_open_to,
)
from apps.tenancy.models import Member
from apps.tenancy.roles import Product
from apps.tenancy.scoping import find

# By target: a product, or a connection's id.
Wanted = dict[str, Settings]


@dataclass(frozen=True)
class Change:
    level: Policy | Connection
    name: str
    before: Value
    after: Value

    @property
    def target(self) -> str:
        return self.level.product if isinstance(self.level, Policy) else self.level.id

    @property
    def loosens(self) -> bool:
        return looseness(self.after) > looseness(self.before)

    @property
    def tightens(self) -> bool:
        return looseness(self.after) < looseness(self.before)

    @property
    def renews(self) -> bool:
        """Lead's send cap is accepted anew at each change by an Admin, even downwards."""
        return self.target == Product.LEAD and self.name == cap_of(Effect.SEND)

    def as_record(self) -> dict[str, Any]:
        return {"target": self.target, "name": self.name, "before": self.before, "after": self.after}


def compare(member: Member, wanted: Wanted) -> list[Change]:
    """One `Change` for each wanted setting, even one that already has its value."""
    changes = []
    for target, settings in sorted(wanted.items()):
        level = _level(member, target)
        for name, value in sorted(settings.items()):
            _check(level, name, value)
            changes.append(Change(level, name, level.settings.get(name, False), value))
    return changes


def as_wanted(changes: Iterable[Change]) -> Wanted:
    wanted: Wanted = {}
    for change in changes:
        wanted.setdefault(change.target, {})[change.name] = change.after
    return wanted


def levels_of(changes: Iterable[Change]) -> list[Policy | Connection]:
    return list({change.target: change.level for change in changes}.values())


def _level(member: Member, target: str) -> Policy | Connection:
    if target in member.company.products:
        return Policy.of(target)
    connection = find(visible_connections(member), target)
    if connection.has_ended:
        raise Refusal(Code.CONFLICT, _("This connection was revoked or has expired."))
    return connection


def _check(level: Policy | Connection, name: str, value: object) -> None:
    if isinstance(level, Connection) and (name in SCOPES or name == PLAIN_SCRIPT):
        valid = isinstance(value, bool)
        owner = level.member
        is_new_scope = value is True and name in SCOPES and not level.settings.get(name)
        if is_new_scope and name not in scopes_open_to(owner.role, owner.open_products):
            sentence = _("The role or products of this connection's member do not allow the scope %(scope)s.")
            raise Refusal(Code.FORBIDDEN, sentence, scope=name)
    elif name not in level.settings:
        raise Refusal(Code.INVALID_ARGUMENTS, _("There is no setting %(name)s here."), name=name[:40])
    elif name.endswith(".mode"):
        valid = value in Mode.values and (value != Mode.OFF or isinstance(level, Policy))
    else:
        valid = type(value) is int and 0 <= value <= MAX_CAP
    if not valid:
        raise Refusal(Code.INVALID_ARGUMENTS, _("The setting %(name)s cannot take this value."), name=name)
