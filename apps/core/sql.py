"""Hand-written SQL, for the few steps that every call pays. It escapes tenant scoping, so a test lists its users."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper


def rows(statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    return _run(statement, parameters).fetchall()


def execute(statement: str, parameters: Sequence[Any]) -> int:
    """Returns the number of rows changed."""
    return _run(statement, parameters).rowcount


def _run(statement: str, parameters: Sequence[Any]) -> CursorWrapper:
    """Each statement keeps its cursor, since making one costs about as much as using it. So statements are fixed."""
    database = connections[DEFAULT_DB_ALIAS]
    cursors: dict[str, CursorWrapper] = {} if database.queries_logged else vars(database).setdefault("kept_cursors", {})
    cursor = cursors.get(statement)
    if cursor is None or cursor.cursor.connection is not database.connection:
        cursor = cursors[statement] = database.cursor()
    cursor.execute(statement, parameters)
    return cursor


def to_database(moment: datetime) -> Any:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)


def from_database(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=UTC) if moment else None
