"""Where a client may have the browser sent."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The browser would run or open these itself, where any other scheme is handed to an app.
_NOT_APPS = re.compile(
    r"about|blob|chrome.*|data|file|filesystem|ftps?|intent|jar|javascript|mailto|vbscript|view-source|wss?"
)
# No fragment, space or backslash: browsers and Python would not read the same host in it.
_SHAPE = re.compile(r"[a-z][a-z0-9+.-]*:/[\w.~:/?\[\]@!$&'()*+,;=%-]+", re.ASCII)
_AUTHORITY = re.compile(r"([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", re.ASCII)
_MALFORMED = re.compile(r"[\[\]]|%(?![0-9A-Fa-f]{2})")
LONGEST = 500


class Destination(NamedTuple):
    kind: str
    name: str


def is_acceptable(uri: str) -> bool:
    if len(uri) > LONGEST or not _SHAPE.fullmatch(uri):
        return False
    try:
        parts = urlsplit(uri)
        _ = parts.port
    except ValueError:
        return False
    if _MALFORMED.search(parts.path + parts.query):
        return False
    if parts.scheme not in ("http", "https"):
        return not _NOT_APPS.fullmatch(parts.scheme) and "@" not in parts.netloc
    return bool(_AUTHORITY.fullmatch(parts.netloc)) and (parts.scheme == "https" or parts.hostname in LOOPBACK)


def with_path(uri: str) -> str:
    """`http://host` and `http://host/` are one address, and some clients register one and use the other."""
    parts = urlsplit(uri)
    return uri if parts.path else parts._replace(path="/").geturl()


def destination(uri: str) -> Destination:
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https"):
        return Destination("app", f"{parts.scheme}://{parts.netloc}")
    return Destination("computer" if parts.hostname in LOOPBACK else "site", parts.netloc)
