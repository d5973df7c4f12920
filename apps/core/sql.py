"""Hand-written SQL, for the few steps that every call pays. It escapes tenant scoping, so a test lists its users."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def rows(statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall()


def execute(statement: str, parameters: Sequence[Any]) -> int:
    """Returns the number of rows changed."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.rowcount


def to_database(moment: datetime) -> Any:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)


def from_database(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=UTC) if moment else None
