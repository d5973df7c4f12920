from collections.abc import Callable

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from apps.api import doors, mcp, rest
from apps.core import turns
from apps.gate.answer import Answer


class DoorsMiddleware:
    """First in line: a call from a program needs none of the sessions, cookies and CSRF checks that pages do."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.takes_turns = turns.are_taken()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path in ("/mcp", "/mcp/"):
            door = mcp.endpoint
        elif path.startswith(rest.PREFIX) and path not in rest.PAGES:
            door = _rest
        else:
            return self.get_response(request)
        request.get_host()  # refuses a name that is not ours, which defeats DNS rebinding
        if not self.takes_turns:
            return door(request)
        try:
            with turns.in_turn():
                return door(request)
        except OperationalError:
            refusal = doors.unavailable()
            return doors.respond(Answer.refused(refusal).body(), refusal.code.http_status, refusal)


def _rest(request: HttpRequest) -> HttpResponse:
    try:
        match = resolve(request.path_info, rest.__name__)
    except Resolver404:
        return rest.serve(request, None, {})
    return match.func(request, **match.kwargs)
