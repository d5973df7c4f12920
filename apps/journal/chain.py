"""The chain's format, with no database in it."""

from datetime import datetime
from typing import NamedTuple

import orjson

from apps.core.canonical import sha256, timestamp

GENESIS = "0" * 64


class Link(NamedTuple):
    """The chained part of an entry, in the order of its columns. `data` is canonical JSON."""

    company_id: str
    seq: int
    at: datetime
    event: str
    door: str
    member_id: str | None
    connection_id: str | None
    action_id: str | None
    product: str
    operation: str
    outcome: str
    data: str
    details_digest: str

    def canonical(self, previous: str) -> bytes:
        # Sorted ASCII keys over strings and one small integer: here orjson writes exactly RFC 8785, and far faster.
        return orjson.dumps(
            {
                "action": self.action_id,
                "at": timestamp(self.at),
                "company": self.company_id,
                "connection": self.connection_id,
                "data": orjson.Fragment(self.data),
                "details_digest": self.details_digest,
                "door": self.door,
                "event": self.event,
                "member": self.member_id,
                "operation": self.operation,
                "outcome": self.outcome,
                "previous": previous,
                "product": self.product,
                "seq": self.seq,
            }
        )

    def hash(self, previous: str) -> str:
        return sha256(self.canonical(previous))


def details_digest(salt: str, details: str) -> str:
    """Salted, so that erased details cannot be guessed back from their digest."""
    return sha256((salt + details).encode())
