"""The MCP door, over Streamable HTTP. It keeps no session and answers each request with one JSON body."""

from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from mcp_types import SERVER_INFO_META_KEY
from mcp_types.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS

from apps.api import doors
from apps.api.jsonrpc import Message, RpcError, is_stateless, read_message
from apps.api.tools import INSTRUCTIONS, tool_of
from apps.core.refusal import Code, Refusal
from apps.gate.answer import Answer
from apps.gate.catalogue import callable_by
from apps.gate.operation import OPERATIONS
from apps.gate.refusals import ended
from apps.grants.standing import Standing
from apps.oauth.audience import challenge
from apps.tenancy.actor import Door

SERVER = {"name": "gardefou", "title": "Gardefou", "version": version("gardefou")}
ABOUT = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
# Short, because the list follows scopes and policies. The gate never relies on it.
CACHING = {"ttlMs": 60_000, "cacheScope": "private"}
STATELESS = {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: SERVER}}
RPC_CODES = {Code.INVALID_ARGUMENTS: PARSE_ERROR, Code.UNAVAILABLE: INTERNAL_ERROR}


def endpoint(request: HttpRequest) -> HttpResponse:
    message, refusal = None, None
    try:
        _check_origin(request)
        standing = doors.authenticate(request, takes_tokens=True)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        message, size = _read(request, standing)
        if not standing.is_live and message.method != "tools/call":
            raise ended()
        if message.id is None:
            return HttpResponse(status=202)
        stateless = is_stateless(request, message)
        if message.method == "tools/call":
            result = _call_tool(request, standing, message, size)
        else:
            result = _describe(standing, message, stateless)
        return doors.respond(
            {"jsonrpc": "2.0", "id": message.id, "result": result | STATELESS if stateless else result}
        )
    except RpcError as raised:
        error = raised
    except Exception as raised:
        refusal = raised if isinstance(raised, Refusal) else doors.unavailable()
        code = RPC_CODES.get(refusal.code, INVALID_REQUEST)
        error = RpcError(code, refusal.message, refusal.code.http_status, Answer.refused(refusal).body())
    body = {"jsonrpc": "2.0", "id": message.id if message else None, "error": error.error}
    response = doors.respond(body, error.status, refusal)
    if error.status == 401:
        response["WWW-Authenticate"] = challenge(was_presented="HTTP_AUTHORIZATION" in request.META)
    return response


def _check_origin(request: HttpRequest) -> None:
    origin = request.META.get("HTTP_ORIGIN")
    if origin is not None and origin not in (settings.PUBLIC_URL, f"{request.scheme}://{request.get_host()}"):
        raise RpcError(INVALID_REQUEST, "Pages of other sites may not call this server.", 403)


def _read(request: HttpRequest, standing: Standing) -> tuple[Message, int]:
    try:
        body = doors.read_body(request, _largest_body())
        return read_message(doors.parse_json(body)), len(body)
    except Refusal as refusal:
        raise doors.call(request, Door.MCP, standing, doors.UNNAMED, refusal).refusal or refusal from None


@cache
def _largest_body() -> int:
    return max(operation.max_bytes for operation in OPERATIONS.values())


def _call_tool(request: HttpRequest, standing: Standing, message: Message, size: int) -> dict[str, Any]:
    name, arguments = message.params.get("name"), message.params.get("arguments")
    operation = OPERATIONS.get(name, doors.UNNAMED) if isinstance(name, str) else doors.UNNAMED
    received = {} if arguments is None or operation is doors.UNNAMED else arguments
    if size > operation.max_bytes:
        received = doors.too_large(operation.max_bytes)
    answer = doors.call(request, Door.MCP, standing, operation, received)
    body = answer.body()
    if answer.refusal and answer.refusal.code == Code.UNAUTHENTICATED:
        raise answer.refusal
    if answer.refusal and operation is doors.UNNAMED:
        raise RpcError(INVALID_PARAMS, answer.refusal.message, 200, body)
    text = orjson.dumps(body)
    content = [{"type": "text", "text": text.decode()}]
    return {"content": content, "structuredContent": orjson.Fragment(text), "isError": answer.refusal is not None}


def _describe(standing: Standing, message: Message, stateless: bool) -> dict[str, Any]:
    """The protocol's own requests touch no company data, so they are neither counted nor journaled."""
    match message.method, stateless:
        case "tools/list", _:
            tools = {"tools": [tool_of(operation) for operation in callable_by(standing)]}
            return tools | CACHING if stateless else tools
        case "server/discover", True:
            return {"supportedVersions": list(MODERN_PROTOCOL_VERSIONS), **ABOUT, **CACHING}
        case "initialize", False:
            asked = message.params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
            return {"protocolVersion": agreed, "serverInfo": SERVER, **ABOUT}
        case "ping", False:
            return {}
    raise RpcError(METHOD_NOT_FOUND, "This server offers tools only.", 404 if stateless else 200)
