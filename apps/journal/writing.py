"""The company's lock, and appending under it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from apps.core import sql
from apps.core.canonical import canonical
from apps.journal.chain import Link, details_digest
from apps.journal.events import Event
from apps.journal.kinds import kind_of
from apps.tenancy.actor import Actor
from apps.tenancy.scoping import within

_READ_HEAD = "SELECT seq, hash FROM journal_head WHERE company_id = %s"
_ADD_HEAD = "INSERT INTO journal_head (company_id) VALUES (%s) ON CONFLICT DO NOTHING"
_MOVE_HEAD = "UPDATE journal_head SET seq = %s, hash = %s WHERE company_id = %s AND hash = %s"
_COLUMNS = (*Link._fields, "hash", "salt", "details", "kind")
_ADD_ENTRY = f"INSERT INTO journal_entry ({', '.join(_COLUMNS)}) VALUES ({', '.join(['%s'] * len(_COLUMNS))})"


@dataclass(slots=True)
class _Head:
    company_id: str
    seq: int
    hash: str


_held: ContextVar[_Head | None] = ContextVar("journal_head", default=None)


@contextmanager
def lock(company_id: str) -> Iterator[None]:
    """A transaction in which nothing else changes in this company. Inside another, it is a savepoint."""
    head = _held.get()
    if head is None or head.company_id != company_id:
        with transaction.atomic(), within(company_id):
            token = _held.set(_lock_head(company_id))
            try:
                yield
            finally:
                _held.reset(token)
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


def record(
    event: Event,
    actor: Actor,
    *,
    connection_id: str | None = None,
    action_id: str | None = None,
    product: str = "",
    operation: str = "",
    outcome: str = "",
    data: Mapping[str, Any] | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    """Appends an entry, in the transaction of the change that it tells.

    `data` is chained for good: ids, codes and numbers. Names, addresses and anyone's text go in `details`.
    `connection_id` is the connection that the entry is about, when that is not the actor's own.
    """
    head = _held.get()
    if head is None or head.company_id != actor.company_id:
        raise RuntimeError("The journal is written under its company's lock.")
    salt = os.urandom(16).hex()
    personal = canonical({"ip": actor.ip, **(details or {})} if actor.ip else details or {}).decode()
    link = Link(
        actor.company_id,
        head.seq + 1,
        timezone.now(),
        event.value,
        actor.door.value,
        actor.member_id,
        connection_id or actor.connection_id,
        action_id,
        str(product),
        operation,
        str(outcome),
        canonical(data).decode() if data else "{}",
        details_digest(salt, personal),
    )
    link_hash = link.hash(head.hash)
    kind = kind_of(link)
    sql.execute(_ADD_ENTRY, [*link[:2], sql.to_database(link.at), *link[3:], link_hash, salt, personal, kind])
    if not sql.execute(_MOVE_HEAD, [link.seq, link_hash, head.company_id, head.hash]):
        raise RuntimeError("The journal's head moved under its lock. Open savepoints with lock(), not atomic().")
    head.seq, head.hash = link.seq, link_hash
