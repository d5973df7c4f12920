import pytest
from django.db import OperationalError, connection

from tests.instance import postgres, wait_until
from tests.launch.probes import get

TASKS = """
from celery import shared_task
from django.db import connection
from django.db.backends.signals import connection_created

connection_created.connect(lambda **_: print("connected"), weak=False)

@shared_task(name="probe")
def probe(word):
    connection.cursor().execute("SELECT 1")
    print(f"ran {word}.")
"""
SETTINGS = """
from config.settings import *

CELERY_IMPORTS = ["probe_tasks"]
CELERY_BEAT_SCHEDULE = {}
"""
RUNS = 100


@pytest.fixture
def probed(make_instance, tmp_path):
    """An instance with one more task, which says when it ran."""
    (tmp_path / "probe_tasks.py").write_text(TASKS)
    (tmp_path / "probe_settings.py").write_text(SETTINGS)
    return make_instance(env={"PYTHONPATH": str(tmp_path), "DJANGO_SETTINGS_MODULE": "probe_settings"}).start()


def run_tasks(instance, word):
    instance.python(f"from config.celery import app\nfor _ in range({RUNS}): app.send_task('probe', [{word!r}])")
    wait_until(lambda: instance.log.count(f"ran {word}.") == RUNS or "Traceback" in instance.log)
    assert "Traceback" not in instance.log


def test_tasks_reach_the_worker_and_keep_their_database_connections(probed):
    run_tasks(probed, "once")
    assert 0 < probed.log.count("connected") < RUNS / 4


@pytest.mark.postgresql
def test_no_request_or_task_fails_after_the_database_closed_its_connections(probed):
    run_tasks(probed, "before")
    assert postgres(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [probed.database]
    )
    assert {get(f"{probed.url}/healthz")[0] for _ in range(10)} == {200}
    run_tasks(probed, "after")


def test_the_health_check_fails_when_the_database_does(db, client):
    def unavailable(*_):
        raise OperationalError

    with connection.execute_wrapper(unavailable):
        assert client.get("/healthz").status_code == 503
