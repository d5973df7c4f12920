"""What the operator chooses, through the environment."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured

from config.launch.address import Address
from config.secrets import secret
from config.settings import environment as env

CODE_DIR = Path(__file__).resolve().parents[2]
_checkout = not (CODE_DIR / "config" / "assets").exists()
ASSETS_DIR = CODE_DIR if _checkout else CODE_DIR / "config" / "assets"
DATA_DIR = env.read(
    "GARDEFOU_DATA_DIR",
    env.folder,
    "a folder that this user can write to",
    str(CODE_DIR / "var") if _checkout else platformdirs.user_data_dir("gardefou"),
)

MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
# The system's temporary folder may be held in memory, and an export can weigh a gigabyte.
FILE_UPLOAD_TEMP_DIR = DATA_DIR

SECRET_KEY = secret(DATA_DIR, "django")
ENCRYPTION_KEYS = secret(DATA_DIR, "encryption").split()
CREDENTIAL_HASH_KEY = secret(DATA_DIR, "credential-hash")
SIGNING_SECRET = secret(DATA_DIR, "signing")

LAST_URL_FILE = DATA_DIR / "last-url"
PUBLIC_URL = env.read(
    "GARDEFOU_URL",
    env.origin,
    "an address such as https://gardefou.example.com, with no path",
    (LAST_URL_FILE.exists() and LAST_URL_FILE.read_text()) or Address().url,
)
_host = urlsplit(PUBLIC_URL).hostname or ""
HTTPS = PUBLIC_URL.startswith("https:")
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS

if HTTPS and not os.environ.get("GARDEFOU_TRUSTED_PROXIES", "").strip():
    raise ImproperlyConfigured(
        "With an https address, set GARDEFOU_TRUSTED_PROXIES to the number of proxies in front of Gardefou, "
        "so that acceptances record the person's IP address and not a proxy's."
    )
TRUSTED_PROXIES = env.read("GARDEFOU_TRUSTED_PROXIES", env.count, "a number of proxies, such as 0 or 1", "0")
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS and TRUSTED_PROXIES else None
ALLOWED_NETWORKS = env.read("GARDEFOU_ALLOWED_NETWORKS", env.networks, "a list such as 10.0.0.0/24,192.168.1.25")

CALLS_PER_MINUTE = env.read("GARDEFOU_CALLS_PER_MINUTE", env.limit, "a whole number from 1 to 2147483647", "120")
CALLS_PER_DAY = env.read("GARDEFOU_CALLS_PER_DAY", env.limit, "a whole number from 1 to 2147483647", "3000")

_database = env.read(
    "DATABASE_URL", env.database, "an address such as postgres://user:password@host/name", "sqlite:///gardefou.sqlite3"
)
if _database["ENGINE"] == "django.db.backends.sqlite3":
    _database["NAME"] = str(DATA_DIR / _database["NAME"])
    _database["ENGINE"] = "config.sqlite"
    _options = {
        # With DEFERRED, a transaction that reads before it writes fails instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _options = {"server_side_binding": True, "prepare_threshold": 2, "connect_timeout": 10}
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "OPTIONS": _options | _database.get("OPTIONS", {})}}

REDIS_URL = env.read("REDIS_URL", env.redis_url, "an address such as redis://host:6379/0")
# Instances that share a Redis server must not take each other's wake-up calls.
REDIS_PREFIX = f"gardefou:{_database['NAME']}:"
CACHES = {
    "default": (
        {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL, "KEY_PREFIX": REDIS_PREFIX}
        if REDIS_URL
        else {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": DATA_DIR / "cache"}
    )
}

globals().update(
    env.read("EMAIL_URL", env.mail_server, "an address such as smtp+tls://user:password@host:587", "consolemail://")
)
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.read(
    "GARDEFOU_FROM_EMAIL",
    env.sender,
    "a mail address",
    f"Gardefou <gardefou@{'localhost' if ':' in _host else _host}>",
)
