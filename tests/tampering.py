"""Lifts the triggers that guard the evidence, as the database's owner could. The product itself never does."""

from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from django.db.backends.base.operations import BaseDatabaseOperations

LET_THROUGH = """
    CREATE OR REPLACE FUNCTION refuse_tampering() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN IF TG_OP = 'UPDATE' THEN RETURN NEW; END IF; RETURN OLD; END $$
"""


@contextmanager
def triggers_lifted():
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT '', pg_get_functiondef('refuse_tampering'::regproc)")
            guards = cursor.fetchall()
            cursor.execute(LET_THROUGH)
        else:
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND sql LIKE '%RAISE(ABORT%'")
            guards = cursor.fetchall()
            for name, _ in guards:
                cursor.execute(f"DROP TRIGGER {name}")
        yield
        for _, definition in guards:
            cursor.execute(definition)


@pytest.fixture
def unguarded(db):
    with triggers_lifted():
        yield


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    """Django empties every table after a transactional test."""
    with pytest.MonkeyPatch.context() as patch:
        flush = triggers_lifted()(BaseDatabaseOperations.execute_sql_flush)
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", flush)
        yield
