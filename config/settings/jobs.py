"""Celery only wakes the jobs up: their rows are the truth, so a lost message loses nothing."""

import sys
from typing import Any

from config.settings.instance import DATA_DIR, REDIS_PREFIX, REDIS_URL

CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT = None if REDIS_URL else "config.broker:Transport"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": REDIS_PREFIX,
        "socket_connect_timeout": 1,
        "socket_timeout": 5,
        "max_retries": 0,
    }
else:
    _broker = DATA_DIR / "broker"
    _broker.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_broker),
        "data_folder_out": str(_broker),
        "polling_interval": 0.1,
    }

CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Celery would otherwise close the database connection around every task.
CELERY_DB_REUSE_MAX = sys.maxsize
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
# With a limit, the thread pool waits two seconds between batches on the filesystem broker.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat-schedule")
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in {
        "apps.jobs.tasks.sweep": 5,
        "apps.gate.tasks.expire_actions": 60,
        "apps.gate.tasks.erase_old_details": 86_400,
        "apps.gate.tasks.forget_counters": 600,
        "apps.oauth.tasks.purge": 600,
        "apps.compliance.tasks.remove_expired_exports": 600,
        "apps.journal.tasks.sign_checkpoints": 3600,
        "apps.notices.tasks.follow_journals": 3,
        "apps.notices.tasks.summarise": 60,
        "apps.notices.tasks.purge": 600,
    }.items()
}
