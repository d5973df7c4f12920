"""One bounded HTTP request to a server that someone else names. It follows no redirect and uses no proxy."""

import ssl
import time
from collections.abc import Mapping
from contextlib import closing
from email.message import Message
from http.client import HTTPConnection, HTTPException, HTTPSConnection, IncompleteRead
from typing import NamedTuple
from urllib.parse import urlsplit

from apps.core import network

_CONNECTIONS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}


class FetchError(OSError):
    """The address is not one to fetch, or the answer is not HTTP."""


class TooLarge(FetchError):
    pass


class Reply(NamedTuple):
    status: int
    headers: Message
    body: bytes


def fetch(
    url: str, *, seconds: float, max_bytes: int, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> Reply:
    """A POST if there is a `body`, else a GET. Plain http reaches only the operator's own networks.

    Raises `network.ForbiddenAddress` or OSError. A redirect or an error status is a reply like any other.
    """
    deadline = time.monotonic() + seconds
    try:
        return _exchange(url, deadline, max_bytes, body, {"User-Agent": "Gardefou", **(headers or {})})
    except (OSError, HTTPException, ValueError) as error:
        if time.monotonic() >= deadline:
            raise TimeoutError("The server took too long.") from error
        if isinstance(error, OSError):
            raise
        raise FetchError("The address or the answer is not valid HTTP.") from error


def _exchange(url: str, deadline: float, max_bytes: int, body: bytes | None, headers: dict[str, str]) -> Reply:
    parts = urlsplit(url)
    if parts.scheme not in _CONNECTIONS or not parts.hostname or "@" in parts.netloc:
        raise FetchError("The address must be http or https, with a host and no password.")
    kind, is_plain = _CONNECTIONS[parts.scheme], parts.scheme == "http"
    host, port = parts.hostname, parts.port or kind.default_port
    target = (parts.path or "/") + (parts.query and f"?{parts.query}")
    with (
        network.connect(host, port, seconds=deadline - time.monotonic(), allowed_networks_only=is_plain) as plain,
        closing(kind(host, port)) as http,
    ):
        # Given a socket, it opens none of its own.
        http.sock = plain if is_plain else ssl.create_default_context().wrap_socket(plain, server_hostname=host)
        http.request("GET" if body is None else "POST", target, body, headers)
        with http.getresponse() as response:
            content = response.read(max_bytes + 1)
            if len(content) > max_bytes:
                raise TooLarge(f"The answer is larger than {max_bytes} bytes.")
            # A cut connection reads like the end of the body.
            if response.length or time.monotonic() >= deadline:
                raise IncompleteRead(content)
            return Reply(response.status, response.headers, content)
