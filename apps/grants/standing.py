"""A connection's rights of this moment, in one query. They are never cached."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import orjson
from django.conf import settings
from django.utils import timezone

from apps.core import sql
from apps.grants import keys
from apps.grants.rule import Rule, rule_in
from apps.tenancy.roles import open_products

LAST_USE_PRECISION = timedelta(minutes=1)

_SELECT = """
SELECT s.target, c.id, c.name, c.company_id, c.member_id, c.settings, c.acceptances, c.expires_at, c.last_used_at,
    c.revoked_at IS NULL AND m.removed_at IS NULL AND co.suspended_at IS NULL AND u.is_active,
    m.role, m.products, u.language, co.language, co.products, co.time_zone, co.calls_per_minute, co.calls_per_day
FROM grants_connection c
JOIN tenancy_member m ON m.id = c.member_id
JOIN tenancy_user u ON u.id = m.user_id
JOIN tenancy_company co ON co.id = c.company_id
LEFT JOIN grants_stop s ON s.company_id = c.company_id
WHERE """


class Standing(NamedTuple):
    connection_id: str
    name: str
    company_id: str
    member_id: str
    # False once revoked or expired, or when its member or company is gone.
    is_live: bool
    role: str
    products: list[str]
    settings: dict[str, Any]
    acceptances: dict[str, str]
    # Every target that is stopped in the company.
    stops: frozenset[str]
    language: str
    company_language: str
    time_zone: str
    calls_per_minute: int
    calls_per_day: int
    expires_at: datetime | None
    last_used_at: datetime | None

    def holds(self, scope: str) -> bool:
        return bool(self.settings.get(scope))

    def rule(self, effect: str) -> Rule:
        return rule_in(self.settings, self.acceptances, effect)


def of_key(key: str) -> Standing | None:
    return where("c.key_hash = %s", [keys.key_hash(key)]) if keys.is_key(key) else None


def of_connection(company_id: str, connection_id: str) -> Standing:
    standing = where("c.id = %s AND c.company_id = %s", [connection_id, company_id])
    if standing is None:
        raise LookupError("This company has no such connection.")
    return standing


def where(condition: str, parameters: Sequence[Any]) -> Standing | None:
    """`condition` is fixed SQL that picks one connection, `c`."""
    rows = sql.rows(_SELECT + condition, parameters)
    if not rows:
        return None
    connection_id, name, company_id, member_id, own, acceptances, expires_at, last_used_at, is_open = rows[0][1:10]
    role, opened, language, company_language, enabled, time_zone, per_minute, per_day = rows[0][10:]
    expires_at = sql.from_database(expires_at)
    return Standing(
        connection_id=connection_id,
        name=name,
        company_id=company_id,
        member_id=member_id,
        is_live=bool(is_open) and (expires_at is None or timezone.now() < expires_at),
        role=role,
        products=open_products(role, orjson.loads(opened), orjson.loads(enabled)),
        settings=orjson.loads(own),
        acceptances=orjson.loads(acceptances),
        stops=frozenset(row[0] for row in rows if row[0]),
        language=language,
        company_language=company_language,
        time_zone=time_zone,
        calls_per_minute=settings.CALLS_PER_MINUTE if per_minute is None else per_minute,
        calls_per_day=settings.CALLS_PER_DAY if per_day is None else per_day,
        expires_at=expires_at,
        last_used_at=sql.from_database(last_used_at),
    )


def note_use(standing: Standing, now: datetime) -> None:
    if standing.last_used_at is None or now - standing.last_used_at >= LAST_USE_PRECISION:
        sql.execute(
            "UPDATE grants_connection SET last_used_at = %s WHERE id = %s",
            [sql.to_database(now), standing.connection_id],
        )
