"""Keyset paging, newest first: the last page costs the same as the first."""

import re
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal

Row = TypeVar("Row")

_NUMBER = re.compile(r"[0-9]{1,18}")
_ID = re.compile(r"[a-z]{1,7}_[0-9a-v]{24}")


class Page(NamedTuple, Generic[Row]):
    items: list[Row]
    next_cursor: str | None


def after(rows: "models.QuerySet[Any, Row]", cursor: str | None, by: str) -> "models.QuerySet[Any, Row]":
    if cursor:
        shape = _NUMBER if isinstance(rows.model._meta.get_field(by), models.IntegerField) else _ID
        if not shape.fullmatch(cursor):
            raise Refusal(Code.INVALID_ARGUMENTS, _("This cursor is not valid. Start again from the first page."))
        rows = rows.filter(**{f"{by}__lt": cursor})
    return rows


def page(rows: "models.QuerySet[Any, Row]", cursor: str | None, limit: int = 50, by: str = "id") -> Page[Row]:
    """`by` is a unique column, an id or a number. Rows from `.values()` must include it."""
    items = list(after(rows, cursor, by).order_by(f"-{by}")[: limit + 1])
    if len(items) <= limit:
        return Page(items, None)
    last = items[limit - 1]
    return Page(items[:limit], str(last[by] if isinstance(last, dict) else getattr(last, by)))
