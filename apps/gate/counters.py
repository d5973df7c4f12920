"""Exact counting, under the company's lock, for rates and caps alike."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from apps.core import sql


class Ask(NamedTuple):
    """`amount` more in `period`, as long as the periods from `since` to it stay within `limit`."""

    name: str
    period: int
    since: int
    amount: int
    limit: int


def take(company_id: str, *asks: Ask) -> bool:
    """Counts all of them, or none."""
    return sql.execute(*taking(company_id, asks)) > 0


def taking(company_id: str, asks: Sequence[Ask], condition: str = "TRUE") -> tuple[str, list[Any]]:
    return _take(len(asks), condition), [*(value for ask in asks for value in ask), company_id, company_id]


@cache
def _take(count: int, condition: str) -> str:
    row = f"(CAST(%s AS TEXT){', CAST(%s AS BIGINT)' * 4})"
    return f"""
        INSERT INTO gate_counter (company_id, name, period, used)
        WITH asked (name, period, since, amount, allowed) AS (VALUES {", ".join([row] * count)})
        SELECT %s, name, period, amount FROM asked
        WHERE {condition} AND NOT EXISTS (
            SELECT 1 FROM asked a WHERE a.allowed < a.amount + (
                SELECT COALESCE(SUM(c.used), 0) FROM gate_counter c
                WHERE c.company_id = %s AND c.name = a.name AND c.period BETWEEN a.since AND a.period
            )
        )
        ON CONFLICT (company_id, name, period) DO UPDATE SET used = gate_counter.used + excluded.used
    """


def day_of(moment: datetime, time_zone: str) -> date:
    return moment.astimezone(ZoneInfo(time_zone)).date()


def next_midnight(moment: datetime, time_zone: str) -> datetime:
    return datetime.combine(day_of(moment, time_zone) + timedelta(days=1), time(), ZoneInfo(time_zone))


def seconds_until(later: datetime, moment: datetime) -> int:
    # Timestamps, because two times in one zone subtract as wall clocks, an hour off on the days that clocks change.
    return max(1, int(later.timestamp()) - int(moment.timestamp()))
