"""What the operator chooses, through the environment."""

from ipaddress import ip_network
from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from config.secrets import secret

env = environ.Env()

_root = Path(__file__).resolve().parents[2]
_checkout = (_root / "manage.py").exists()
ASSETS_DIR = _root if _checkout else _root / "config" / "assets"
DATA_DIR = Path(
    env.str("GARDEFOU_DATA_DIR", "") or (_root / "var" if _checkout else platformdirs.user_data_dir("gardefou"))
).resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = secret(DATA_DIR, "django")
ENCRYPTION_KEYS = secret(DATA_DIR, "encryption").split()
CREDENTIAL_HASH_KEY = secret(DATA_DIR, "credential-hash")

PUBLIC_URL = env.str("GARDEFOU_URL", "http://127.0.0.1:8000").rstrip("/")
_url = urlsplit(PUBLIC_URL)
if _url.scheme not in ("http", "https") or not _url.hostname or _url.path:
    raise ImproperlyConfigured("GARDEFOU_URL must look like https://gardefou.example.com, with no path.")
HTTPS = _url.scheme == "https"
ALLOWED_HOSTS = [f"[{_url.hostname}]" if ":" in _url.hostname else _url.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS

if HTTPS and "GARDEFOU_TRUSTED_PROXIES" not in env:
    raise ImproperlyConfigured(
        "With an https address, set GARDEFOU_TRUSTED_PROXIES to the number of proxies in front of Gardefou, "
        "so that acceptances record the person's IP address and not a proxy's."
    )
TRUSTED_PROXIES = env.int("GARDEFOU_TRUSTED_PROXIES", 0)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS and TRUSTED_PROXIES else None
ALLOWED_NETWORKS = [ip_network(network.strip()) for network in env.list("GARDEFOU_ALLOWED_NETWORKS", default=[])]

CALLS_PER_MINUTE = env.int("GARDEFOU_CALLS_PER_MINUTE", 120)
CALLS_PER_DAY = env.int("GARDEFOU_CALLS_PER_DAY", 3000)

_database = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DATA_DIR / "gardefou.sqlite3")}
)
_options = {
    "django.db.backends.sqlite3": {
        # With DEFERRED, a transaction that reads before it writes fails instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
    "django.db.backends.postgresql": {"server_side_binding": True, "prepare_threshold": 2},
}
if _database["ENGINE"] not in _options:
    raise ImproperlyConfigured("DATABASE_URL must name a PostgreSQL or SQLite database.")
DATABASES = {
    "default": _database
    | {"CONN_MAX_AGE": None, "OPTIONS": _options[_database["ENGINE"]] | _database.get("OPTIONS", {})}
}

REDIS_URL = env.str("REDIS_URL", "")
CACHES = {
    "default": (
        {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}
        if REDIS_URL
        else {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": DATA_DIR / "cache"}
    )
}

globals().update(env.email_url_config(env.str("EMAIL_URL", "") or "consolemail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("GARDEFOU_FROM_EMAIL", f"Gardefou <gardefou@{_url.hostname}>")
