"""Keeping the schema current and the long-lived connections alive."""

import fcntl
import select
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.executor import MigrationExecutor


def migrate() -> None:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connections[DEFAULT_DB_ALIAS])
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def drop_dead_connection(**_: Any) -> None:
    """PostgreSQL writes to an idle connection when it closes it, so only a readable socket is worth a test query."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor != "postgresql" or database.connection is None:
        return
    if not database.connection.closed:
        socket = select.poll()
        socket.register(database.connection.fileno(), select.POLLIN)
        if not socket.poll(0) or database.is_usable():
            return
    database.close()
