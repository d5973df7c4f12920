"""An ORM query that is built once. On a busy path, building it costs several times more than running it."""

import inspect
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet

from apps.core import sql
from apps.tenancy.scoping import current_company_id, within

P = ParamSpec("P")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)

# What stands for the nth argument while the query is built.
_STAND_INS: dict[type, Callable[[int], Any]] = {
    str: "<argument {}>".format,
    int: lambda n: 2**62 + n,
    datetime: lambda n: datetime(9000 + n, 1, 1, tzinfo=UTC),
}


class _Plan(NamedTuple):
    statement: str
    parameters: list[Any]
    # Where each argument goes among the parameters.
    places: list[tuple[int, int]]
    converters: dict[int, Any]
    make: Callable[[list[Any]], Any]


class Compiled(Generic[P, Row]):
    """Decorates a function that returns a query, which then returns that query's rows for the company in scope.

    The function takes positional strings, integers and times, and passes them to filters unchanged. The query gives
    `.values()` or rows of one model.
    """

    def __init__(self, build: Callable[P, "QuerySet[Any, Row]"]) -> None:
        self._build: Callable[..., Any] = build

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> list[Row]:
        statement, parameters, places, converters, make = self._plan
        given, parameters = (current_company_id(), *arguments), parameters.copy()
        for position, argument in places:
            parameters[position] = _adapted(given[argument])
        found = [list(row) for row in sql.rows(statement, parameters)]
        database = connections[DEFAULT_DB_ALIAS]
        for position, (functions, column) in converters.items():
            for row in found:
                for convert in functions:
                    row[position] = convert(row[position], column, database)
        return [make(row) for row in found]

    @cached_property
    def _plan(self) -> _Plan:
        kinds = [str, *(each.annotation for each in inspect.signature(self._build).parameters.values())]
        stand_ins = [_STAND_INS[kind](n) for n, kind in enumerate(kinds)]
        with within(stand_ins[0]):
            query = self._build(*stand_ins[1:]).query
        compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        statement, parameters = compiler.as_sql()
        marks = [_adapted(each) for each in stand_ins]
        if query.select_related or not all(mark in parameters for mark in marks):
            raise TypeError("A compiled query loads one model, and filters on the company and on each argument as is.")
        columns = [column for column, *_ in compiler.select]
        names = list(query.selected or (column.target.attname for column in columns))

        def make(row: list[Any]) -> Any:
            if query.selected:
                return dict(zip(names, row, strict=True))
            return query.model.from_db(DEFAULT_DB_ALIAS, names, row)

        places = [(position, marks.index(each)) for position, each in enumerate(parameters) if each in marks]
        return _Plan(statement, list(parameters), places, compiler.get_converters(columns), make)


def _adapted(value: Any) -> Any:
    return sql.to_database(value) if isinstance(value, datetime) else value


def load(model: type[M], row_id: str) -> M:
    """`model.objects.get(pk=row_id)`, compiled."""
    for row in _by_id(model)(row_id):
        return row
    raise LookupError(f"This company has no such {model.__name__}.")


@cache
def _by_id(model: Any) -> Callable[[str], list[Any]]:
    def query(row_id: str) -> Any:
        return model.objects.filter(pk=row_id)

    return Compiled(query)
