"""Makes requests overlap for certain, on several processes, instead of hoping that they do."""

import select
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import httpx2
import psutil
import psycopg

from tests.instance import PATIENCE, POSTGRES_URL, postgres, wait_until

_BLOCKED = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND wait_event_type = 'Lock'"


def race(instance, requests):
    """The replies, in order. All the requests are with the server before the first can be answered."""
    with ExitStack() as stack:
        connections = wait_until(lambda: _spread(instance, len(requests), stack))
        with writers_blocked(instance, until_waiting=min(len(requests), 5)):
            for connection, request in zip(connections, requests, strict=True):
                connection.request(request.method, request.url.raw_path.decode(), request.read(), request.headers)
            answered, _, _ = select.select([connection.sock for connection in connections], [], [], 0)
            assert not answered, "A request was answered before the race began."
        replies = [_reply(connection, request) for connection, request in zip(connections, requests, strict=True)]
    assert [reply.status_code for reply in replies if reply.is_server_error] == []
    return replies


@contextmanager
def writers_blocked(instance, until_waiting=0):
    """Reading goes on, so whatever is read outside a lock is out of date by the time it is acted on."""
    if POSTGRES_URL:
        with psycopg.connect(instance.env["DATABASE_URL"]) as database:
            database.execute("LOCK journal_head, accounts_authenticator, oauth_tally IN EXCLUSIVE MODE")
            yield
            wait_until(lambda: postgres(_BLOCKED, [instance.database])[0][0] >= until_waiting)
    else:
        with closing(sqlite3.connect(instance.database, timeout=PATIENCE, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield
            time.sleep(0.15)  # SQLite does not tell who waits.


def _spread(instance, count, stack):
    """That many open connections, or None if one process took them all."""
    connections = [HTTPConnection("127.0.0.1", instance.port, timeout=PATIENCE) for _ in range(count)]
    for connection in connections:
        stack.callback(connection.close)
        connection.request("GET", "/healthz")
    for connection in connections:
        connection.getresponse().read()
    ports = {connection.sock.getsockname()[1] for connection in connections}
    serving = {
        process.pid
        for process in psutil.Process(instance.process.pid).children(recursive=True)
        for socket in process.net_connections("tcp4")
        if socket.raddr and socket.raddr.port in ports and socket.laddr.port == instance.port
    }
    if len(serving) > 1:
        return connections
    stack.close()
    return None


def _reply(connection, request):
    reply = connection.getresponse()
    return httpx2.Response(reply.status, headers=reply.getheaders(), content=reply.read(), request=request)
