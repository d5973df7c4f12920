"""The company's lock, and appending under it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock
from typing import Any, TypedDict, Unpack

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from apps.core import sql
from apps.core.canonical import canonical
from apps.journal import mentions
from apps.journal.chain import Link, details_digest
from apps.journal.events import Event
from apps.journal.kinds import kind_of
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import within

_READ_HEAD = "SELECT seq, hash FROM journal_head WHERE company_id = %s"
_ADD_HEAD = "INSERT INTO journal_head (company_id) VALUES (%s) ON CONFLICT DO NOTHING"
_MOVE_HEAD = "UPDATE journal_head SET seq = %s, hash = %s WHERE company_id = %s AND hash = %s"
_COLUMNS = (*Link._fields, "hash", "salt", "details", "kind")
_INTO_ENTRY = f"INSERT INTO journal_entry ({', '.join(_COLUMNS)})"
_VALUES = ", ".join(["%s"] * len(_COLUMNS))
_ADD_ENTRY = f"{_INTO_ENTRY} VALUES ({_VALUES})"
_ADD_MENTIONS = {
    vendor: f"INSERT INTO journal_mention (company_id, seq, key) SELECT %s, %s, value FROM {keys} WHERE TRUE "
    "ON CONFLICT DO NOTHING"
    for vendor, keys in {"sqlite": "json_each(%s)", "postgresql": "json_array_elements_text(%s::text::json)"}.items()
}
# For the statement given to `record_at_once`: true if the lock is held and nothing was journaled in the meantime.
HEAD_IS_HELD = "EXISTS (SELECT 1 FROM held)"


@dataclass(slots=True)
class _Head:
    company_id: str
    seq: int
    hash: str


class _Memory:
    """Where this process last saw a company's head. It is only a guess, which the database checks."""

    def __init__(self) -> None:
        self.head: _Head | None = None
        self.turn = Lock()


@lru_cache(maxsize=4096)
def _memory(company_id: str) -> _Memory:
    return _Memory()


_held: ContextVar[_Head | None] = ContextVar("journal_head", default=None)


@contextmanager
def lock(company_id: str) -> Iterator[None]:
    """A transaction in which nothing else changes in this company. Inside another, it is a savepoint."""
    head = _held.get()
    if head is None or head.company_id != company_id:
        with transaction.atomic(), within(company_id):
            head = _lock_head(company_id)
            token = _held.set(head)
            try:
                yield
            finally:
                _held.reset(token)
        _memory(company_id).head = head
        return
    before = head.seq, head.hash
    try:
        with transaction.atomic():
            yield
    except BaseException:
        head.seq, head.hash = before
        raise


def _lock_head(company_id: str) -> _Head:
    # SQLite needs no row lock: its transactions begin by taking the only writer's place.
    locking = " FOR UPDATE" if connections[DEFAULT_DB_ALIAS].features.has_select_for_update else ""
    found = sql.rows(_READ_HEAD + locking, [company_id])
    if not found:
        sql.execute(_ADD_HEAD, [company_id])
        found = sql.rows(_READ_HEAD + locking, [company_id])
    return _Head(company_id, *found[0])


class Fields(TypedDict, total=False):
    # The connection that the entry is about, when that is not the actor's own.
    connection_id: str | None
    action_id: str | None
    product: str
    operation: str
    outcome: str
    # Chained for good: ids, codes and numbers.
    data: Mapping[str, Any] | None
    # Erasable: names, addresses and anyone's text.
    details: Mapping[str, Any] | None


def record(event: Event, actor: Actor, **fields: Unpack[Fields]) -> None:
    """Appends an entry, in the transaction of the change that it tells."""
    head = _held.get()
    if head is None or head.company_id != actor.company_id:
        raise RuntimeError("The journal is written under its company's lock.")
    row, move = _next(head, event, actor, fields)
    sql.execute(_ADD_ENTRY, row)
    if not sql.execute(_MOVE_HEAD, move):
        raise RuntimeError("The journal's head moved under its lock. Open savepoints with lock(), not atomic().")
    head.seq, head.hash = move[:2]
    if terms := _terms(fields):
        keys = orjson.dumps(list({mentions.key_of(head.company_id, term) for term in terms})).decode()
        sql.execute(_ADD_MENTIONS[connections[DEFAULT_DB_ALIAS].vendor], [head.company_id, head.seq, keys])


def _terms(fields: Fields) -> set[str]:
    """What the entry can be searched by. A plain read has none."""
    details = fields.get("details") or {}
    terms = mentions.addresses_in(details)
    return terms | mentions.subjects_in(fields.get("data") or {}, details) if fields.get("action_id") else terms


def record_at_once(
    event: Event, actor: Actor, provided: Callable[[], tuple[str, list[Any]]], **fields: Unpack[Fields]
) -> bool:
    """On PostgreSQL: locks, runs one statement, appends if that changed a row, and commits, in one round trip for six.

    False means that nothing was done, and the caller takes the lock instead. The statement sees the database as it was
    before the lock, so whatever it reads must only ever change together with an entry.
    """
    if connections[DEFAULT_DB_ALIAS].vendor != "postgresql" or _held.get() or _terms(fields):
        return False
    memory = _memory(actor.company_id)
    with memory.turn:
        head = memory.head
        if head is None:
            return False
        statement, parameters = provided()
        row, move = _next(head, event, actor, fields)
        done = sql.execute(_at_once(statement), [head.company_id, head.hash, *parameters, *move, *row]) > 0
        memory.head = _Head(head.company_id, *move[:2]) if done else None
        return done


@cache
def _at_once(statement: str) -> str:
    return f"""
        WITH held AS ({_READ_HEAD} AND hash = %s FOR UPDATE),
            provided AS ({statement} RETURNING 1),
            moved AS ({_MOVE_HEAD} AND EXISTS (SELECT 1 FROM provided) RETURNING 1)
        {_INTO_ENTRY} SELECT {_VALUES} FROM moved
    """


def _next(head: _Head, event: Event, actor: Actor, fields: Fields) -> tuple[list[Any], list[Any]]:
    """The parameters that add the entry, and those that move the head to it."""
    data, details = fields.get("data"), fields.get("details") or {}
    salt = os.urandom(16).hex()
    personal = canonical({"ip": actor.ip, **details} if actor.ip else details).decode()
    link = Link(
        actor.company_id,
        head.seq + 1,
        timezone.now(),
        event.value,
        actor.door.value,
        actor.member_id,
        fields.get("connection_id") or actor.connection_id,
        fields.get("action_id"),
        str(fields.get("product", "")),
        fields.get("operation", ""),
        str(fields.get("outcome", "")),
        canonical(data).decode() if data else "{}",
        details_digest(salt, personal),
    )
    link_hash = link.hash(head.hash)
    row = [*link[:2], sql.to_database(link.at), *link[3:], link_hash, salt, personal, kind_of(link)]
    return row, [link.seq, link_hash, head.company_id, head.hash]
