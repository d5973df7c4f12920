import atexit
import os
import shutil
import tempfile

# Never the developer's own data or settings, whatever their environment says.
for _name in [name for name in os.environ if name.startswith("GARDEFOU_") or name == "EMAIL_URL"]:
    del os.environ[_name]
os.environ["GARDEFOU_DATA_DIR"] = tempfile.mkdtemp(prefix="gardefou-tests-")
atexit.register(shutil.rmtree, os.environ["GARDEFOU_DATA_DIR"], ignore_errors=True)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
CELERY_BROKER_URL = "memory://"
CELERY_BROKER_TRANSPORT = None
CELERY_BROKER_TRANSPORT_OPTIONS = {}
WHITENOISE_AUTOREFRESH = True
# pytest-django keeps SQLite in memory only under Django's own name for it, and there our writers' queue does nothing.
if DATABASES["default"]["ENGINE"] == "config.sqlite":  # noqa: F405
    DATABASES["default"]["ENGINE"] = "django.db.backends.sqlite3"  # noqa: F405
