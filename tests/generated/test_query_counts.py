"""After a change that is meant, rewrite the table: UPDATE_QUERY_COUNTS=1 pytest tests/generated/test_query_counts.py"""

import os
from pathlib import Path
from unittest.mock import patch

import pytest

from apps.gate.operation import OPERATIONS
from tests.generated.calls import DOORS, example_of
from tests.generated.crowding import crowd
from tests.generated.pages import ADDRESSES
from tests.generated.tables import undone, watching

TABLE = Path(__file__).with_name("query_counts.txt")
HEADING = "# Queries, less savepoints. An operation: by REST, by MCP. A page: for an Admin, for a Developer.\n"
# Each action that a stop holds gets its own journal entry, so the stop that is counted holds none.
AT_EQUAL_WORK = {"guardrails_stop": {"target": "lead"}}


def count(request, /, *arguments, **named):
    """A read takes the lock, as on SQLite: PostgreSQL's shorter way needs a journal that was not just rolled back."""
    statements = []
    with undone(), watching(statements.append), patch("apps.gate.performing.record_at_once", return_value=False):
        request(*arguments, **named)
    return sum("SAVEPOINT" not in statement for statement in statements)


def measure(company):
    counts = {}
    for name in sorted(OPERATIONS):
        arguments = company.fill(example_of(name)) | AT_EQUAL_WORK.get(name, {})
        counts[name] = [count(getattr(company.caller_of(name), door), name, **arguments) for door in DOORS]
    for page in ADDRESSES:
        counts[f"GET {page}"] = [count(page.using(who=who).get, company) for who in ("admin", "developer")]
    return counts


@pytest.fixture(scope="module")
def counts(ours):
    return measure(ours)


def test_query_counts_are_those_of_the_table(counts):
    table = HEADING + "".join(f"{name:<48}{first:>3} {second:>3}\n" for name, (first, second) in counts.items())
    if os.environ.get("UPDATE_QUERY_COUNTS"):
        TABLE.write_text(table)
    assert table.splitlines() == TABLE.read_text().splitlines(), __doc__


def test_query_counts_are_the_same_with_a_hundred_of_everything(ours, counts):
    crowd(ours)
    assert {name: (counts[name], crowded) for name, crowded in measure(ours).items() if crowded != counts[name]} == {}
