"""A real `gardefou start`, with its own data folder, port and database, for end-to-end and race tests.

It runs on PostgreSQL when DATABASE_URL is set and uses Redis when REDIS_URL is. INSTANCE_COMMAND names another
`gardefou` than the checkout's.
"""

import atexit
import contextlib
import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import redis

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
GARDEFOU = [os.environ["INSTANCE_COMMAND"]] if "INSTANCE_COMMAND" in os.environ else [sys.executable, str(MANAGE)]
POSTGRES_URL = url if (url := os.environ.get("DATABASE_URL", "")).startswith("postgres") else ""
PATIENCE = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=PATIENCE):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} seconds."
        time.sleep(0.05)
    return value


def postgres(statement, parameters=None):
    """Runs a statement on the server, from outside any instance's database."""
    with psycopg.connect(POSTGRES_URL, dbname="postgres", autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


class Instance:
    """`with Instance() as instance:` starts it, then stops it and removes all it made."""

    def __init__(self, *, env=None, workers=1, demo=False, migrated=True):
        self.folder = Path(tempfile.mkdtemp(prefix="gardefou-instance-")).resolve()
        self.data_dir = self.folder / "data"
        self.database = f"gardefou_{uuid.uuid4().hex}" if POSTGRES_URL else str(self.data_dir / "gardefou.sqlite3")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._arguments = ["start", "--port", str(self.port), "--workers", str(workers), *(["--demo"] if demo else [])]
        self._log = self.folder / "log"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "GARDEFOU_"))}
        self.env |= {
            "GARDEFOU_DATA_DIR": str(self.data_dir),
            "GARDEFOU_URL": self.url,
            "DATABASE_URL": POSTGRES_URL and urlsplit(POSTGRES_URL)._replace(path=f"/{self.database}").geturl(),
            "EMAIL_URL": "",
            **(env or {}),
        }
        self.data_dir.mkdir()
        if POSTGRES_URL:
            postgres(f"CREATE DATABASE {self.database} TEMPLATE {_template().database if migrated else 'template0'}")
        elif migrated:
            shutil.copy(_template().database, self.database)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def log(self):
        """All that it has printed since it last started, console mail included."""
        return self._log.read_text(errors="replace")

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*GARDEFOU, *self._arguments],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: "Gardefou is running" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        """Keeps the data, so it can be started again."""
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE)

    def job_worker(self):
        """Its process, or None if it is not running."""
        if self.process and self.process.poll() is None:
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if {"celery", "worker"} <= set(child.cmdline()):
                        return child
        return None

    def run(self, *arguments):
        """Runs a `gardefou` command that may fail. The instance need not be started."""
        command = [*GARDEFOU, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, input="", capture_output=True, text=True, timeout=PATIENCE
        )

    def command(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def python(self, code):
        """Runs code inside its Django, and returns what that printed."""
        return self.command("shell", "--no-imports", "--command", textwrap.dedent(code))

    def close(self):
        if worker := self.job_worker():
            self.process.terminate()
            # Celery takes three seconds to end gently, which is wasted on data that is about to be removed.
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.kill()
        self.stop()
        if POSTGRES_URL:
            postgres(f"DROP DATABASE IF EXISTS {self.database} WITH (FORCE)")
        if self.process and os.environ.get("REDIS_URL"):
            with redis.Redis.from_url(os.environ["REDIS_URL"]) as server:
                for key in server.scan_iter(f"gardefou:{self.database}:*"):
                    server.delete(key)
        shutil.rmtree(self.folder, ignore_errors=True)


@functools.cache
def _template():
    template = Instance(migrated=False)
    atexit.register(template.close)
    # Closing folds SQLite's write-ahead log into the one file that is copied.
    template.python("from config.database import migrate; import django.db; migrate(); django.db.connection.close()")
    return template


@pytest.fixture
def make_instance():
    """Takes the options of `Instance`, and leaves starting it to the test."""
    with contextlib.ExitStack() as stack:

        def make(**options):
            instance = Instance(**options)
            stack.callback(instance.close)
            stack.callback(lambda: instance.process and print(instance.log))  # shown when the test fails
            return instance

        yield make


@pytest.fixture
def instance(make_instance):
    return make_instance().start()
