"""Requests as bytes, each with the test of its reply."""

from collections.abc import Callable
from typing import Any

import orjson
from mcp_types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY

from bench.load import HOST, Call

STATELESS = "2026-07-28"
HANDSHAKE = "2025-11-25"

Test = Callable[[Any], bool]


def http(port: int, key: str, route: str, body: bytes = b"", headers: dict[str, str] | None = None) -> bytes:
    fields = {
        "Host": f"{HOST}:{port}",
        "Authorization": f"Bearer {key}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "Content-Length": str(len(body)),
    } | (headers or {})
    lines = [f"{route} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    return "\r\n".join(lines).encode() + body


def rpc(port: int, key: str, method: str, params: dict[str, Any], test: Test, revision: str = STATELESS) -> Call:
    headers = {"MCP-Protocol-Version": revision}
    if revision == STATELESS:
        headers |= {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
        params = params | {"_meta": {PROTOCOL_VERSION_META_KEY: revision, CLIENT_CAPABILITIES_META_KEY: {}}}
    body = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return Call(http(port, key, "POST /mcp", body, headers), lambda reply: reply["id"] == 1 and test(reply["result"]))


def tool(port: int, key: str, name: str, arguments: dict[str, Any], test: Test, revision: str = STATELESS) -> Call:
    def is_right(result: Any) -> bool:
        answer = result["structuredContent"]
        return not result.get("isError") and test(answer) and orjson.loads(result["content"][0]["text"]) == answer

    return rpc(port, key, "tools/call", {"name": name, "arguments": arguments}, is_right, revision)
