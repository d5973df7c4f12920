"""Whatever is hashed is canonical JSON (RFC 8785), so that anyone can recompute a digest."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import rfc8785


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    return sha256(canonical(value))


def timestamp(moment: datetime) -> str:
    """The one spelling of a time in hashed records: UTC, always with microseconds."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"
