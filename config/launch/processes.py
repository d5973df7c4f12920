"""The command line and environment of each process of an instance."""

import os
import shlex
import sys

from django.conf import settings

from config.launch.address import Address

# Enough that one slow outside service cannot stall a worker. More only lengthens the wait for SQLite's one writer.
WEB_THREADS = 4
JOB_THREADS = 16


def commands(address: Address, workers: int) -> dict[str, str]:
    python = f"{shlex.quote(sys.executable)} -m"
    # Someone waits on the web server, at start and at each call. Jobs give way to it when the processor is short.
    celery = f"exec nice -n 10 {python} celery --app config.celery --quiet"
    return {
        "web server": (
            f"exec {python} granian config.wsgi:application --interface wsgi --http 1 --no-ws --log-level error"
            f" --host {shlex.quote(address.host)} --port {address.port} --workers {workers} --workers-kill-timeout 5"
            f" --blocking-threads {WEB_THREADS} --blocking-threads-idle-timeout 600"
        ),
        "job worker": (
            f"{celery} worker --pool threads --concurrency {JOB_THREADS}"
            " --without-gossip --without-mingle --without-heartbeat"
        ),
        "scheduler": f"{celery} beat",
    }


def environment() -> dict[str, str]:
    return os.environ | {
        "GARDEFOU_DATA_DIR": str(settings.DATA_DIR),
        "PYTHONUNBUFFERED": "1",
        "CELERY_SKIP_CHECKS": "1",
    }
