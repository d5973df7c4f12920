"""Looking at the whole database, and putting it back."""

from contextlib import contextmanager

from django.apps import apps
from django.core.cache import cache
from django.db import connection, transaction

# What any visit may move: it is neither a setting nor a decision.
TRACES = {"django_session", "gate_counter", "grants_connection.last_used_at"}


@contextmanager
def undone():
    block = transaction.atomic()
    # As Django marks the block around a test, so that the product's durable blocks may open inside it.
    block._from_testcase = True
    with block:
        yield
        transaction.set_rollback(True)
    cache.clear()


def snapshot(ignoring=frozenset()):
    """Every row, as (table, its columns and values). `ignoring` holds tables and `table.column`s."""
    rows = set()
    with connection.cursor() as cursor:
        for table in {model._meta.db_table for model in apps.get_models(include_auto_created=True)} - ignoring:
            if table in ("auth_permission", "django_content_type"):
                continue
            cursor.execute(f"SELECT * FROM {table}")
            names = [column[0] for column in cursor.description]
            kept = [index for index, name in enumerate(names) if f"{table}.{name}" not in ignoring]
            rows |= {(table, tuple((names[i], row[i]) for i in kept)) for row in cursor.fetchall()}
    return rows


def tables_of(rows):
    return sorted({table for table, _row in rows})


@contextmanager
def watching(look):
    """Calls `look` with each statement before it runs."""

    def wrapper(execute, statement, *rest):
        look(statement)
        return execute(statement, *rest)

    with connection.execute_wrapper(wrapper):
        yield
