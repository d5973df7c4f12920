"""Opaque ids that sort by creation time, so that an id is also a cursor."""

import base64
import os
import time
from typing import Any

from django.db import models
from django.utils.deconstruct import deconstructible

ID_LENGTH = 32


_last_tick = 0


def new_id(prefix: str) -> str:
    global _last_tick
    # Ids made within one microsecond still sort in the order that they were made.
    _last_tick = tick = max(time.time_ns() // 1000, _last_tick + 1)
    raw = tick.to_bytes(7) + os.urandom(8)
    return f"{prefix}_{base64.b32hexencode(raw).decode().lower()}"


@deconstructible
class NewId:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def __call__(self) -> str:
        return new_id(self.prefix)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NewId) and other.prefix == self.prefix

    def __hash__(self) -> int:
        return hash(self.prefix)


def id_field(prefix: str) -> "models.CharField[Any, str]":
    return models.CharField(primary_key=True, max_length=ID_LENGTH, default=NewId(prefix), editable=False)
