"""One definition of the columns, for every format and for the API."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple, TypeVar

import orjson

from apps.gate.arguments import Result

Row = tuple[str | int | None, ...]

T = TypeVar("T")
_NESTED = object()
# A column that holds a list or an object. In a row, it is JSON text.
Nested = Annotated[T, _NESTED]


class Table(NamedTuple):
    name: str
    # Its fields are the columns, in the order of each row.
    record: type[Result]
    rows: Iterable[Row]

    @property
    def columns(self) -> list[str]:
        return list(self.record.model_fields)

    def objects(self, read_nested: Any = orjson.loads) -> Iterator[dict[str, Any]]:
        columns = self.columns
        nested = [name for name, field in self.record.model_fields.items() if _NESTED in field.metadata]
        for row in self.rows:
            values = dict(zip(columns, row, strict=True))
            for name in nested:
                values[name] = read_nested(values[name]) if values[name] else None
            yield values
