"""MCP's envelope in both eras: revisions that begin with a handshake, and those in which each request stands alone."""

import base64
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from mcp_types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.jsonrpc import HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, UNSUPPORTED_PROTOCOL_VERSION
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 400, data: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


@dataclass(slots=True)
class Message:
    # None for a notification, which gets no answer.
    id: str | int | None
    method: str
    params: dict[str, Any]


def read_message(body: Any) -> Message:
    if not isinstance(body, dict) or body.get("jsonrpc") != "2.0" or not isinstance(body.get("method"), str):
        raise RpcError(INVALID_REQUEST, "Send one JSON-RPC 2.0 request. Batches are not supported.")
    if "id" in body and type(body["id"]) not in (str, int):
        raise RpcError(INVALID_REQUEST, "The id must be a string or an integer.")
    params = body.get("params")
    if params is not None and not isinstance(params, dict):
        raise RpcError(INVALID_REQUEST, "The params must be an object.")
    return Message(body.get("id"), body["method"], params or {})


def is_stateless(request: HttpRequest, message: Message) -> bool:
    """Tells the era, and checks what the stateless one asks of every request."""
    header = request.META.get("HTTP_MCP_PROTOCOL_VERSION")
    meta = message.params.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    version = meta.get(PROTOCOL_VERSION_META_KEY)
    if version is None and (header is None or header in HANDSHAKE_PROTOCOL_VERSIONS):
        return False
    if version is None and header not in MODERN_PROTOCOL_VERSIONS:
        raise _unsupported(str(header))
    if not isinstance(version, str) or not isinstance(meta.get(CLIENT_CAPABILITIES_META_KEY), dict):
        needed = f"{PROTOCOL_VERSION_META_KEY} and {CLIENT_CAPABILITIES_META_KEY}"
        raise RpcError(INVALID_PARAMS, f"params._meta must hold {needed}.")
    mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": message.method}
    if message.method == "tools/call" and isinstance(name := message.params.get("name"), str):
        mirrored["Mcp-Name"] = name
    for header_name, value in mirrored.items():
        sent = request.META.get(f"HTTP_{header_name.upper().replace('-', '_')}", "").strip()
        if sent != value and sent != f"=?base64?{base64.b64encode(value.encode()).decode()}?=":
            raise RpcError(HEADER_MISMATCH, f"The {header_name} header must match the body.")
    if version not in MODERN_PROTOCOL_VERSIONS:
        raise _unsupported(version)
    return True


def _unsupported(requested: str) -> RpcError:
    data = {"supported": list(MODERN_PROTOCOL_VERSIONS), "requested": requested[:40]}
    return RpcError(UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version.", data=data)
