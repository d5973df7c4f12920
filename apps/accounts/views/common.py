from django.contrib.auth import login
from django.http import HttpRequest, QueryDict
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts.middleware import COMPANY
from apps.tenancy.models import Member


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def safe_next(request: HttpRequest) -> str:
    target = request.POST.get("next") or request.GET.get("next", "")
    safe = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return target if safe else ""


def enter_as(request: HttpRequest, member: Member) -> None:
    """Skips the login stages: only for a user who is new, a sample, or signed in already."""
    if request.user != member.user:
        login(request, member.user)
    request.session[COMPANY] = member.company_id
