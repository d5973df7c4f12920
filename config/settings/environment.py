"""Reading the operator's values, so that a bad one is refused with a sentence that names it."""

import os
import warnings
from collections.abc import Callable
from email.utils import parseaddr
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

T = TypeVar("T")


def read(name: str, parse: Callable[[str], T], expected: str, default: str = "") -> T:
    """An empty value counts as unset. The value is never repeated, as it may hold a password."""
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):  # how django-environ reports a bad URL
            return parse(os.environ.get(name, "").strip() or default)
    except (ValueError, KeyError, OSError, UserWarning, ImproperlyConfigured):
        raise ImproperlyConfigured(f"{name} must be {expected}.") from None


def folder(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require(os.access(path, os.W_OK))
    return path


def origin(text: str) -> str:
    url = urlsplit(text.rstrip("/"))
    _require(url.scheme in ("http", "https") and url.hostname and url.port != 0)
    _require(not (url.path or url.query or url.fragment or url.username or " " in text))
    return f"{url.scheme}://{url.netloc.lower()}"


def count(text: str) -> int:
    _require(0 <= int(text) < 2**31)
    return int(text)


def limit(text: str) -> int:
    _require(count(text))
    return count(text)


def networks(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(part.strip()) for part in text.split(",") if part.strip()]


def database(text: str) -> dict[str, Any]:
    config = Env.db_url_config(text)
    _require(config["ENGINE"] in ("django.db.backends.sqlite3", "django.db.backends.postgresql"))
    _require(config["NAME"] not in ("", ":memory:"))
    return config


def redis_url(text: str) -> str:
    url = urlsplit(text)
    _require(not text or (url.scheme in ("redis", "rediss") and url.hostname and url.port != 0))
    _require(not url.path.strip("/") or url.path.strip("/").isdecimal())
    return text


def mail_server(text: str) -> dict[str, Any]:
    return Env.email_url_config(text)


def sender(text: str) -> str:
    _require("@" in parseaddr(text)[1] and text.isprintable())
    return text


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
