import os
import warnings
from typing import Any

from celery import Celery, signals
from celery.exceptions import SecurityWarning

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
app = Celery("gardefou")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
# Under root, as in a container, Celery advises an option that `gardefou start` does not have.
warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)


@signals.worker_init.connect
def _replace_dead_connections(**_: Any) -> None:
    from config.database import drop_dead_connection

    signals.task_prerun.connect(drop_dead_connection)
