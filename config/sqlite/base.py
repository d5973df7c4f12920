"""SQLite, with writers that queue.

SQLite's own writers sleep and try again, for up to 100 ms at a time: under load the database stands idle while they
sleep, and an unlucky one starves. A file lock wakes the next writer at once, in any thread or process.
"""

import fcntl
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import IO, Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

# Threads queue here first, so that processes alternate however many threads each has.
_among_threads = Lock()


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        return (
            _with_question_marks(query)
            if param_names is None
            else super().convert_query(query, param_names=param_names)
        )


@lru_cache(maxsize=512)
def _with_question_marks(query: str) -> str:
    return base.SQLiteCursorWrapper.convert_query(None, query)  # type: ignore[arg-type]


class DatabaseWrapper(base.DatabaseWrapper):
    _turn: IO[bytes] | None = None
    _has_turn = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._in_turn)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        opened = super().get_new_connection(conn_params)
        if not self.is_in_memory_db():
            self._turn = Path(f"{self.settings_dict['NAME']}-turn").open("ab")  # noqa: SIM115
        return opened

    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)

    def _in_turn(self, execute: Callable[..., Any], statement: str, *rest: Any) -> Any:
        if self.in_atomic_block or not statement.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")):
            return execute(statement, *rest)
        self._take_turn()
        try:
            return execute(statement, *rest)
        finally:
            if not self.connection.in_transaction:
                self._end_turn()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()
            if self._turn:
                self._turn.close()
                self._turn = None

    def _take_turn(self) -> None:
        if self._turn and not self._has_turn:
            # The file lock takes no time limit, but only one thread of a process ever waits on it.
            if not _among_threads.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("The database has been busy for too long.")
            self._has_turn = True
            fcntl.flock(self._turn, fcntl.LOCK_EX)

    def _end_turn(self) -> None:
        if self._turn and self._has_turn:
            fcntl.flock(self._turn, fcntl.LOCK_UN)
            self._has_turn = False
            _among_threads.release()
