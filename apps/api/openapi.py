"""An operation's entry in the OpenAPI document."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema

from apps.api.schemas import schema_of
from apps.core.refusal import Code
from apps.gate.answer import Status
from apps.gate.arguments import Result
from apps.gate.models import State
from apps.gate.operation import Change, Operation
from apps.gate.requesting import Forecast


class Refused(Result):
    status: Literal["refused"]
    code: Code
    message: str
    """What happened, and who can change it."""
    details: dict[str, Any]
    notice: str


class Pending(Result):
    status: Literal["pending_human_confirmation"]
    action_id: str
    state: Literal["pending"]
    approval_url: str
    """Where a person approves or rejects it."""
    expires_at: datetime
    notice: str


_OF_AN_ACTION = {
    "action_id": {"type": "string"},
    "state": {"type": "string", "enum": State.values},
    "repeat": {"type": "boolean", "description": "Present when this is the outcome of an earlier, identical request."},
}
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": 200},
    OpenApiParameter.HEADER,
    description="The same as `idempotency_key`.",
)


class Inspector(AutoSchema):
    """drf-spectacular calls a body optional whenever it is given as a plain schema."""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        entry = super().get_operation(*args, **kwargs)
        if body := entry and entry.get("requestBody"):
            body["required"] = bool(body["content"]["application/json"]["schema"].get("required"))
        return entry


def documented(operation: Operation[Any]) -> Callable[[Any], Any]:
    method, template = operation.route.split()
    in_path = re.findall(r"{(\w+)}", template)
    body = schema_of(operation.arguments)
    has_body = method not in ("GET", "DELETE")
    outside = [name for name in body["properties"] if name in in_path or not has_body]
    parameters = [_take_parameter(body, name, name in in_path) for name in outside]
    scopes = " or ".join(f"`{scope}`" for scope in operation.need.scopes) or "none"
    return extend_schema(
        operation_id=operation.name,
        summary=operation.title,
        description=f"{operation.description}\n\nScope needed: {scopes}.",
        tags=[str(operation.product or "gate")],
        parameters=[*parameters, *[_IDEMPOTENCY_KEY] * isinstance(operation, Change)],
        request={"application/json": body} if has_body else None,
        responses=_responses(operation),
    )


def _take_parameter(body: dict[str, Any], name: str, is_in_path: bool) -> OpenApiParameter:
    schema = body["properties"].pop(name)
    is_required = name in body.get("required", [])
    if is_required:
        body["required"].remove(name)
    description = schema.pop("description", "")
    # A URL cannot spell null: an optional parameter is left out instead.
    if "anyOf" in schema:
        schema = next(option for option in schema["anyOf"] if option.get("type") != "null")
    return OpenApiParameter(
        name, schema, "path" if is_in_path else "query", required=is_required, description=description
    )


def _responses(operation: Operation[Any]) -> dict[Any, OpenApiResponse]:
    result = schema_of(operation.result, "serialization")
    refused = {
        "4XX": OpenApiResponse(Refused, "Refused. Nothing was done. A 429 may come with `Retry-After`."),
        503: OpenApiResponse(Refused, "The server could not answer. Retry with the same idempotency key."),
    }
    if not isinstance(operation, Change):
        return {200: OpenApiResponse(_envelope(Status.DONE, result), "Done."), **refused}
    done = _envelope(Status.DONE, {"anyOf": [result, schema_of(Forecast)]}, _OF_AN_ACTION)
    responses: dict[Any, OpenApiResponse] = {200: OpenApiResponse(done, "Done, or the forecast of a dry run.")}
    if operation.product:
        later = {"oneOf": [schema_of(Pending), _envelope(Status.QUEUED, result, _OF_AN_ACTION)]}
        responses[202] = OpenApiResponse(later, "Waits for a person's click, or is queued.")
    return responses | refused


def _envelope(status: Status, result: dict[str, Any], more: dict[str, Any] | None = None) -> dict[str, Any]:
    always = {"status": {"type": "string", "const": status.value}, "result": result, "notice": {"type": "string"}}
    return {"type": "object", "properties": always | (more or {}), "required": list(always)}
