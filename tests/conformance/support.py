"""The web server alone and samples without slow password hashes, since these tests need no job and no sign-in."""

import contextlib
import subprocess
import sys

from config.launch.address import Address
from tests.instance import MANAGE, wait_until

PLENTY = 100_000
NO_RATE_LIMIT = {"GARDEFOU_CALLS_PER_MINUTE": str(PLENTY), "GARDEFOU_CALLS_PER_DAY": str(PLENTY)}


def sample_keys(instance, count):
    """Each is of another company, and may send alone."""
    return instance.python(f"""
        from django.contrib.auth.hashers import PBKDF2PasswordHasher
        from apps.console.demo import create_sample

        PBKDF2PasswordHasher.iterations = 1
        for _ in range({count}):
            print(create_sample(None, {PLENTY})["key"])
    """).split()


@contextlib.contextmanager
def serving(instance, application, **env):
    options = f"--interface wsgi --http 1 --no-ws --host 127.0.0.1 --port {instance.port} --blocking-threads 4"
    command = [sys.executable, "-m", "granian", application, *options.split()]
    with subprocess.Popen(command, env=instance.env | NO_RATE_LIMIT | env, cwd=MANAGE.parent) as server:
        try:
            wait_until(lambda: server.poll() is not None or Address("127.0.0.1", instance.port).answers())
            assert server.poll() is None
            yield
        finally:
            server.terminate()
