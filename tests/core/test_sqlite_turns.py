"""SQLite's writers queue, and no failure leaves the turn taken."""

import fcntl
import socket
from contextlib import ExitStack, suppress
from urllib.request import Request, urlopen

import pytest
from django.db import IntegrityError, OperationalError, connection

from config.sqlite.base import DatabaseWrapper
from tests.journeys.people import add_sample


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    options = {"transaction_mode": "IMMEDIATE", "timeout": 0.05}
    settings = connection.settings_dict | {"NAME": str(tmp_path / "db"), "OPTIONS": options}
    with django_db_blocker.unblock(), ExitStack() as opened:

        def connect():
            database = DatabaseWrapper(settings, "scratch")
            opened.callback(database.close)
            database.cursor().execute("CREATE TABLE IF NOT EXISTS t (n INTEGER UNIQUE)")
            return database

        yield connect


def is_taken(tmp_path):
    with (tmp_path / "db-turn").open("ab") as turn, suppress(BlockingIOError):
        fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return False
    return True


@pytest.mark.parametrize("ending", ["commit", "rollback", "close"])
def test_a_transaction_keeps_the_turn_until_it_ends_and_others_do_not_wait_for_ever(connect, tmp_path, ending):
    first, second = connect(), connect()
    first.cursor().execute("BEGIN IMMEDIATE")
    first.cursor().execute("INSERT INTO t VALUES (1)")
    assert is_taken(tmp_path)
    with pytest.raises(OperationalError, match="busy"):
        second.cursor().execute("INSERT INTO t VALUES (2)")

    getattr(first, ending)()

    assert not is_taken(tmp_path)
    second.cursor().execute("INSERT INTO t VALUES (2)")


def test_a_write_that_fails_gives_the_turn_back(connect, tmp_path):
    with pytest.raises(IntegrityError):
        connect().cursor().execute("INSERT INTO t VALUES (1), (1)")
    assert not is_taken(tmp_path)


def test_clients_that_send_slowly_make_nobody_else_wait(instance):
    bearer = f"Bearer {add_sample(instance)['key']}"
    with ExitStack() as slow:
        for authorization in [bearer, *["Bearer nothing"] * 4]:
            client = slow.enter_context(socket.create_connection(("127.0.0.1", instance.port)))
            head = f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {authorization}\r\nContent-Length: 99"
            client.sendall(f"{head}\r\n\r\n{{".encode())
        with urlopen(Request(f"{instance.url}/api/v1/whoami", headers={"Authorization": bearer}), timeout=15) as reply:
            assert reply.status == 200
