"""Daily caps count what was committed without a click, at both levels."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.db.models import F, QuerySet

from apps.gate.counters import Ask, take
from apps.gate.decision import Facts
from apps.gate.models import Action, Counter
from apps.tenancy.compiled import Compiled


class Usage:
    """Units used on one day by these targets: products, or connections' ids."""

    def __init__(self, day: date, targets: Iterable[str], effects: Iterable[str]) -> None:
        effects = list(effects)
        names = [_name(target, effect) for target in targets for effect in effects]
        self._used = dict(Counter.objects.filter(name__in=names, period=day.toordinal()).values_list("name", "used"))

    def of(self, target: str, effect: str) -> int:
        return self._used.get(_name(target, effect), 0)


def used(product: str, connection_id: str, effect: str, day: date) -> tuple[int, int]:
    """At each of the two levels."""
    names = _name(product, effect), _name(connection_id, effect)
    found = {row["name"]: row["used"] for row in _both(*names, day.toordinal())}
    return found.get(names[0], 0), found.get(names[1], 0)


@Compiled
def _both(one: str, other: str, period: int) -> QuerySet[Counter, Any]:
    return Counter.objects.filter(name__in=[one, other], period=period).values("name", "used")


def charge(action: Action, facts: Facts, day: date) -> None:
    period = day.toordinal()
    caps = (facts.policy.cap, facts.connection.cap)
    asks = [Ask(name, period, period, action.units, cap) for name, cap in zip(_names(action), caps, strict=True)]
    if action.units and not take(action.company_id, *asks):
        raise RuntimeError("A cap was about to be passed, against the decision.")
    action.charged_on = day


def give_back(action: Action, units: int) -> None:
    """To the day that was charged: after midnight, it frees nothing."""
    if action.charged_on and units:
        charged = Counter.objects.filter(name__in=_names(action), period=action.charged_on.toordinal())
        charged.update(used=F("used") - units)


def _names(action: Action) -> list[str]:
    return [_name(target, action.effect) for target in (action.product, action.connection_id or "")]


def _name(target: str, effect: str) -> str:
    return f"{target}:{effect}"
