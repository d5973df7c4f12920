"""Pages are closed by default: a view needs a member unless it is marked `login_not_required` or as below."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone, translation
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from apps.accounts.memberships import memberships_of
from apps.core.client import client_browser, client_ip
from apps.core.refusal import Code, Refusal, not_found
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Member
from apps.tenancy.scoping import within

View = TypeVar("View", bound=Callable[..., Any])
COMPANY = "company"


def company_not_required(view: View) -> View:
    """Marks a page that needs a signed-in user only. Its `request.member` and `request.actor` may be None."""
    view.company_required = False  # type: ignore[attr-defined]
    return view


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.member = request.actor = None
        request.memberships = []
        # `process_view` fills it, and it stays open until the response is rendered.
        with ExitStack() as request.page_context:
            response = self.get_response(request)
            response.headers.setdefault("Content-Language", translation.get_language() or settings.LANGUAGE_CODE)
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response

    def process_view(self, request: Any, view: Callable[..., Any], *_arguments: Any) -> HttpResponse | None:
        signed_in = settings.SESSION_COOKIE_NAME in request.COOKIES and request.user.is_authenticated
        if signed_in and request.user.language:
            request.page_context.enter_context(translation.override(request.user.language))
        if not getattr(view, "login_required", True):
            return None
        if not signed_in:
            return redirect_to_login(_page_to_come_back_to(request))

        members = memberships_of(request.user)
        request.memberships = [member for member in members if member.is_active]
        by_company = {member.company_id: member for member in members}
        asked = request.POST.get(COMPANY) or request.GET.get(COMPANY)
        member = (
            by_company.get(asked)
            or by_company.get(request.session.get(COMPANY))
            or next(iter(request.memberships or members), None)
        )
        if member and member.is_active:
            _enter(request, member)

        if asked and asked not in by_company:
            return _refused(request, not_found())
        if "\0" in request.path or any("\0" in "".join([name, *values]) for name, values in request.GET.lists()):
            return _refused(request, Refusal(Code.NOT_FOUND, _("This address is not valid. Check the link.")))
        if request.member is None and getattr(view, "company_required", True):
            return render(request, "accounts/no_company.html", {"suspended": member and member.company}, status=403)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _refused(request, exception) if isinstance(exception, Refusal) else None


def _enter(request: Any, member: Member) -> None:
    request.member = member
    request.actor = Actor(
        member.company_id, member.id, door=Door.PAGE, ip=client_ip(request), browser=client_browser(request)
    )
    if request.session.get(COMPANY) != member.company_id:
        request.session[COMPANY] = member.company_id
    request.page_context.enter_context(within(member.company_id))
    request.page_context.enter_context(timezone.override(member.company.zone))


def _page_to_come_back_to(request: HttpRequest) -> str:
    """A POST cannot be replayed after signing in, so it leads back to the page that held the form."""
    referer = request.headers.get("Referer")
    if request.method == "POST" and referer and url_has_allowed_host_and_scheme(referer, request.get_host()):
        return urlsplit(referer)._replace(scheme="", netloc="").geturl()
    return request.get_full_path()


def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return render(request, "refused.html", {"refusal": refusal}, status=refusal.code.http_status)
