from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from apps.api import mcp, rest
from apps.core import turns

SMALL_BODY = 64 * 1024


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
        with self._turn(request):
            return door(request)

    def _turn(self, request: HttpRequest) -> AbstractContextManager[None]:
        """Only a call whose body has all arrived takes a turn, so that a slow client makes nobody wait."""
        length = request.META.get("CONTENT_LENGTH") or "0"
        is_small = length.isdecimal() and int(length) <= SMALL_BODY and "HTTP_TRANSFER_ENCODING" not in request.META
        if not (self.takes_turns and is_small):
            return nullcontext()
        _ = request.body
        return turns.in_turn()


def _rest(request: HttpRequest) -> HttpResponse:
    try:
        match = resolve(request.path_info, rest.__name__)
    except Resolver404:
        return rest.serve(request, None, {})
    return match.func(request, **match.kwargs)
