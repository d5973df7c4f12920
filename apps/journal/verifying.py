"""Checks a company's stored chain against its own rows and its checkpoints."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from django.db.models import Case, QuerySet, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThan

from apps.core.canonical import sha256
from apps.core.hooks import Hook
from apps.journal.chain import GENESIS, Link, details_digest
from apps.journal.checkpoints import Checkpoint, signer
from apps.journal.kinds import Kind, kind_of
from apps.journal.models import Entry, Head
from apps.tenancy.scoping import within

BATCH = 2000
# Longer details are read one by one, so that a batch stays small whatever was sent.
_SHORT_DETAILS = Case(When(LessThan(Length("details"), 8192), then="details"))
_RIGHTS = Kind.RIGHTS.value

# Asked of each change of rights: whether a record whose digest the entry chains is missing or no longer the same.
record_changed: Hook[[Link], bool] = Hook()


class Broken(Exception):
    def __init__(self, seq: int) -> None:
        super().__init__(seq)
        self.seq = seq


class Checked(NamedTuple):
    link: Link
    # The bytes that were hashed.
    canonical: bytes
    hash: str
    salt: str
    details: str


def first_break(company_id: str) -> int | None:
    """The number of the first entry that is missing or not as it was written, or None if the chain is whole."""
    with within(company_id):
        try:
            deque(walk(), maxlen=0)
        except Broken as broken:
            return broken.seq
    return None


def walk(seq: int = 0, previous: str = GENESIS) -> Iterator[Checked]:
    """The entries after `seq` of the company in scope, each checked first. Raises `Broken`. Holds no transaction."""
    # Both are read before the head, so that what is added meanwhile is not taken for something beyond it.
    signed = _signed_hashes(seq)
    newest = Entry.objects.order_by("-seq").values_list("seq", flat=True).first() or 0
    last_seq, last_hash = Head.objects.values_list("seq", "hash").first() or (0, GENESIS)
    while rows := list(_rows(Entry.objects.filter(seq__gt=seq, seq__lte=last_seq))[:BATCH]):
        for row in rows:
            entry = _checked(row, seq + 1, previous)
            seq, previous = seq + 1, entry.hash
            if signed.pop(seq, previous) != previous:
                raise Broken(seq)
            yield entry
    if seq < last_seq or newest > last_seq or signed:
        raise Broken(seq + 1)
    if (seq, previous) != (last_seq, last_hash):
        raise Broken(seq)


def checked(seq: int) -> Checked:
    """One entry, checked against the stored hash of the one before."""
    rows = list(_rows(Entry.objects.filter(seq__in=[seq - 1, seq])))
    if not rows:
        raise Broken(seq)
    return _checked(rows[-1], seq, rows[0][len(Link._fields)] if seq > 1 else GENESIS)


def _signed_hashes(after: int) -> dict[int, str]:
    """A checkpoint that is not ours gets a hash that no entry has."""
    key = signer().public_key
    checkpoints = Checkpoint.objects.filter(seq__gt=after).iterator()
    return {each.seq: each.hash if each.statement.is_signed_by(key) else "" for each in checkpoints}


def _rows(entries: QuerySet[Entry]) -> QuerySet[Entry, Any]:
    return entries.order_by("seq").values_list(*Link._fields, "hash", "salt", "kind", _SHORT_DETAILS)


def _checked(row: tuple[Any, ...], seq: int, previous: str) -> Checked:
    link = Link._make(row[:-4])
    stored, salt, kind, details = row[-4:]
    if details is None:
        salt, details = Entry.objects.values_list("salt", "details").get(seq=link.seq)
    try:
        canonical = link.canonical(previous)
    except (AttributeError, orjson.JSONEncodeError):  # SQLite lets any column hold any type.
        raise Broken(seq) from None
    if link.seq != seq or sha256(canonical) != stored or kind_of(link) != kind:
        raise Broken(seq)
    if details and details_digest(str(salt), str(details)) != link.details_digest:
        raise Broken(seq)
    if kind == _RIGHTS and any(record_changed(link)):
        raise Broken(seq)
    return Checked(link, canonical, stored, salt, details)
