from datetime import datetime

from django.utils.translation import gettext_lazy as _

from apps.gate import caps, rates
from apps.gate.arguments import Arguments, Result
from apps.gate.counters import day_of, next_midnight
from apps.gate.decision import Need
from apps.gate.operation import Call, Read, register
from apps.grants.models import Policy
from apps.grants.rule import Rule
from apps.grants.vocabulary import FIRST_CAPS, FIRST_CONNECTION_CAPS, Mode, looseness, scope_of, scopes_open_to
from apps.tenancy.models import Company


class LevelInForce(Result):
    mode: Mode
    cap: int
    left_today: int


class RuleInForce(Result):
    scope: str
    mode: Mode
    """Both levels added up."""
    left_today: int
    """Units that may still run without a click."""
    policy: LevelInForce
    connection: LevelInForce


class Identity(Result):
    connection_id: str
    connection_name: str
    company: str
    role: str
    scopes: list[str]
    rules: list[RuleInForce]
    stopped_products: list[str]
    calls_per_minute: int
    calls_left_today: int
    resets_at: datetime
    expires_at: datetime | None


@register
class Whoami(Read[Arguments]):
    """Tell who you act for: your scopes, which of them run alone or wait for a person's click, and what is left of
    today's caps. Use it first, and before planning a batch. Free and immediate."""

    name = "whoami"
    title = _("See its own rights")
    route = "GET whoami"
    arguments = Arguments
    result = Identity
    need = Need()
    counts_daily = False

    def read(self, call: Call, arguments: Arguments) -> Identity:
        standing = call.connection
        own_id = standing.connection_id
        policies = Policy.by_product()
        used = caps.Usage(day_of(call.now, standing.time_zone), [*standing.products, own_id], FIRST_CONNECTION_CAPS)
        rules = [
            _added_up(
                scope_of(product, effect),
                _level(policies[product].rule(effect), used.of(product, effect)),
                _level(standing.rule(effect), used.of(own_id, effect)),
            )
            for product in standing.products
            for effect in FIRST_CAPS[product]
            if standing.holds(scope_of(product, effect))
        ]
        return Identity(
            connection_id=own_id,
            connection_name=standing.name,
            company=Company.objects.values_list("name", flat=True).get(pk=standing.company_id),
            role=standing.role,
            scopes=[scope for scope in scopes_open_to(standing.role, standing.products) if standing.holds(scope)],
            rules=rules,
            stopped_products=[product for product in standing.products if product in standing.stops],
            calls_per_minute=standing.calls_per_minute,
            calls_left_today=rates.calls_left_today(standing, call.now),
            resets_at=next_midnight(call.now, standing.time_zone),
            expires_at=standing.expires_at,
        )


def _level(rule: Rule, used: int) -> LevelInForce:
    return LevelInForce(mode=Mode(rule.mode), cap=rule.cap, left_today=max(0, rule.cap - used))


def _added_up(scope: str, policy: LevelInForce, connection: LevelInForce) -> RuleInForce:
    mode = min(policy.mode, connection.mode, key=looseness)
    left = min(policy.left_today, connection.left_today) if mode == Mode.ALONE else 0
    return RuleInForce(scope=scope, mode=mode, left_today=left, policy=policy, connection=connection)
