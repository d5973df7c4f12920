"""Installs and starts a peer, on a database of its own beside ours."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import psycopg

from bench.calls import HANDSHAKE, STATELESS
from bench.load import HOST, Wrong
from bench.ours import readers
from bench.subject import Subject
from config.launch.processes import WEB_THREADS
from tests.instance import Instance, wait_until

ROOT = Path(__file__).resolve().parents[1]


class Peer(NamedTuple):
    server: str
    # The newest revision of MCP that it speaks.
    revision: str


PEERS = {
    "fastmcp": Peer(
        "uvicorn bench.peers.with_fastmcp:app --loop uvloop --http httptools --no-access-log --log-level warning"
        " --no-proxy-headers",
        STATELESS,
    ),
    "django-mcp-server": Peer(
        "granian bench.peers.with_django:application --interface wsgi --http 1 --no-ws --log-level error"
        f" --blocking-threads {WEB_THREADS} --blocking-threads-idle-timeout 600",
        HANDSHAKE,
    ),
}
OFFLINE = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off", "OTEL_SDK_DISABLED": "true"}


def start(stack: ExitStack, name: str, messages: dict[str, Any]) -> Subject:
    """It accepts the keys of `messages` and gives their answers, so that its replies hold what ours do."""
    python, peer = _install(name), PEERS[name]
    # Never started as Gardefou: it lends its folder, port and empty database, and ends the process put in it.
    place = Instance(migrated=False)
    stack.callback(place.close)
    url = place.env["DATABASE_URL"]

    def sql(statement: str) -> Any:
        connection: Any = psycopg.connect(url, autocommit=True) if url else sqlite3.connect(place.database)
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchone()[0]

    sql(f"CREATE TABLE calls (id {'bigserial' if url else 'integer'} PRIMARY KEY, caller text, message_id text)")
    # Django REST framework's tokens hold 40 characters.
    answers = {key[-40:]: answer for key, answer in messages.items()}
    given = {"PYTHONPATH": str(ROOT), "PEER_SQLITE": place.database, "PEER_ANSWERS": orjson.dumps(answers).decode()}
    place.process = process = subprocess.Popen(
        [python, "-m", *peer.server.split(), "--host", HOST, "--port", str(place.port)],
        env=place.env | given | OFFLINE,
        cwd=place.folder,
        stdin=subprocess.DEVNULL,
    )
    wait_until(lambda: process.poll() is not None or _listens(place.port))
    if process.poll() is not None:
        raise Wrong(f"{name} did not start.")
    callers = readers(place.port, answers, revision=peer.revision)
    return Subject(place.port, callers, {"rows": lambda: sql("SELECT count(*) FROM calls")})


def _install(name: str) -> Path:
    uv, folder = os.environ.get("UV", "uv"), ROOT / ".tools" / f"bench-{name}"
    python, pins = folder / "bin" / "python", ROOT / "bench" / "peers" / f"{name}.txt"
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "sync", "--quiet", "--python", python, pins], check=True)
    return python


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
