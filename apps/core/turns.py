"""On SQLite, a process's quick calls take turns on one connection.

There is one writer and no round trip, so they gain nothing by overlapping; and a connection drops its whole page cache
each time that another has written, which costs a quarter of a call.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections

_turn = Lock()
# The thread's own connection, set aside while it has the turn.
_own: ContextVar[Any] = ContextVar("own_connection", default=None)


def are_taken() -> bool:
    database: Any = connections[DEFAULT_DB_ALIAS]
    return database.vendor == "sqlite" and not database.is_in_memory_db()


@contextmanager
def in_turn() -> Iterator[None]:
    _take()
    try:
        yield
    finally:
        if _own.get() is not None:
            _give_up()


@contextmanager
def out_of_turn() -> Iterator[None]:
    """Lets the others go on during a wait. Never inside a transaction."""
    had_turn = _own.get() is not None
    if had_turn:
        _give_up()
    try:
        yield
    finally:
        if had_turn:
            _take()


def _take() -> None:
    if not _turn.acquire(timeout=connections[DEFAULT_DB_ALIAS].settings_dict["OPTIONS"]["timeout"]):
        raise OperationalError("The database has been busy for too long.")
    _own.set(connections[DEFAULT_DB_ALIAS])
    connections[DEFAULT_DB_ALIAS] = _shared()


def _give_up() -> None:
    connections[DEFAULT_DB_ALIAS] = _own.get()
    _own.set(None)
    _turn.release()


@cache
def _shared() -> Any:
    database = connections.create_connection(DEFAULT_DB_ALIAS)
    database.inc_thread_sharing()
    return database
