from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from apps.api import mcp, rest


class DoorsMiddleware:
    """First in line: a call from a program needs none of the sessions, cookies and CSRF checks that pages do."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path in ("/mcp", "/mcp/"):
            request.get_host()  # refuses a name that is not ours, which defeats DNS rebinding
            return mcp.endpoint(request)
        if path.startswith(rest.PREFIX) and path not in rest.PAGES:
            request.get_host()
            try:
                match = resolve(path, rest.__name__)
            except Resolver404:
                return rest.serve(request, None, {})
            return match.func(request, **match.kwargs)
        return self.get_response(request)
