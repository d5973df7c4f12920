"""The REST door: one DRF view for each path that operations declare."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from pydantic import TypeAdapter, ValidationError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api import doors
from apps.api.openapi import Inspector, documented
from apps.core.refusal import Code, Refusal
from apps.gate.answer import Answer, Status
from apps.gate.arguments import Arguments
from apps.gate.operation import OPERATIONS, Operation
from apps.tenancy.actor import Door

PREFIX = "/api/v1/"
PAGES = (f"{PREFIX}docs", f"{PREFIX}openapi.json")
MAX_QUERY = 8192
MAX_PARAMETERS = 100


def serve(request: HttpRequest, operation: Operation[Any] | None, in_path: dict[str, str]) -> HttpResponse:
    try:
        standing = doors.authenticate(request)
        received = _received(request, operation, in_path) if operation else {}
        answer = doors.call(request, Door.REST, standing, operation or doors.UNNAMED, received)
    except Refusal as refusal:
        answer = Answer.refused(refusal)
    except Exception:
        answer = Answer.refused(doors.unavailable())
    return _respond(answer)


def _respond(answer: Answer) -> HttpResponse:
    status = answer.refusal.code.http_status if answer.refusal else 200 if answer.status == Status.DONE else 202
    return doors.respond(answer.body(), status, answer.refusal)


def _received(request: HttpRequest, operation: Operation[Any], in_path: dict[str, str]) -> object:
    """Body, query and path add up, so that `?dry_run=true` on a POST is obeyed and never ignored."""
    try:
        body = doors.read_body(request, operation.max_bytes)
        arguments = doors.parse_json(body) if body else {}
        query = request.META.get("QUERY_STRING", "")
        if len(query) > MAX_QUERY or query.count("&") >= MAX_PARAMETERS:
            sentence = _("A query holds at most %(limit)s bytes and %(parameters)s parameters.")
            raise Refusal(Code.TOO_LARGE, sentence, limit=MAX_QUERY, parameters=MAX_PARAMETERS)
        if isinstance(arguments, dict):
            for name, texts in (*request.GET.lists(), *((name, [text]) for name, text in in_path.items())):
                for text in texts:
                    doors.merge(arguments, name, _from_text(operation.arguments, name, text))
    except Refusal as refusal:
        return refusal
    return arguments


def _from_text(declared: type[Arguments], name: str, text: str) -> Any:
    """A URL holds only text. What does not convert stays as it is, for the gate to refuse."""
    if name in declared.model_fields:
        with suppress(ValidationError):
            return _adapter(declared, name).validate_strings(text)
    return text


@cache
def _adapter(declared: type[Arguments], name: str) -> TypeAdapter[Any]:
    annotation: Any = declared.model_fields[name].annotation
    return TypeAdapter(annotation)


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class OperationView(APIView):
    """Credentials, rights and rates are the gate's, so DRF's own checks are all off in the settings."""

    content_negotiation_class = _AlwaysJson
    schema = Inspector()

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        sentence = _("This address takes only %(allowed)s.")
        return _respond(Answer.refused(Refusal(Code.METHOD_NOT_ALLOWED, sentence, allowed=self.headers["Allow"])))


def _handler(operation: Operation[Any]) -> Callable[..., HttpResponse]:
    def handle(view: APIView, request: Request, **in_path: str) -> HttpResponse:
        return serve(request._request, operation, in_path)

    return documented(operation)(handle)


def routes() -> list[URLPattern]:
    handlers: dict[str, dict[str, Any]] = {}
    for operation in OPERATIONS.values():
        method, template = operation.route.split()
        handlers.setdefault(template, {})[method.lower()] = _handler(operation)
    return [
        path(
            PREFIX[1:] + template.replace("{", "<").replace("}", ">"),
            type("OperationView", (OperationView,), {**methods, "http_method_names": list(methods)}).as_view(),  # type: ignore[attr-defined]
        )
        # Fixed words come before the arguments that would swallow them.
        for template, methods in sorted(handlers.items())
    ]


urlpatterns = routes()
