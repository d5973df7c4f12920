"""A user's own pages, which need no company."""

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views import i18n
from django.views.decorators.http import require_POST

from apps.accounts import enrolment
from apps.accounts.forms import CodeForm, EnrolForm, ProfileForm
from apps.accounts.middleware import company_not_required
from apps.accounts.second_factor import is_enrolled
from apps.accounts.users import change_profile
from apps.accounts.views.common import posted, safe_next
from apps.core.client import client_ip
from apps.core.forms import showing_refusals
from apps.core.refusal import Code
from apps.tenancy.actor import MemberRequest
from apps.tenancy.models import User


@company_not_required
def profile(request: MemberRequest) -> HttpResponse:
    user = request.user
    form = ProfileForm(posted(request), initial={"name": user.name, "language": user.language})
    if not form.is_valid():
        context = {"form": form, "enrolled": is_enrolled(user), "codes_left": enrolment.recovery_codes_left(user)}
        return render(request, "accounts/profile.html", context)
    change_profile(user, **form.cleaned_data)
    request.COOKIES.pop(settings.LANGUAGE_COOKIE_NAME, None)
    with translation.override(user.language or translation.get_language_from_request(request)):
        messages.success(request, _("Your profile is saved."))
    response = redirect("profile")
    response.delete_cookie(settings.LANGUAGE_COOKIE_NAME)
    return response


@company_not_required
def second_factor(request: MemberRequest) -> HttpResponse:
    user = request.user
    replacing = is_enrolled(user)
    form = EnrolForm(posted(request), user, replacing=replacing)
    if form.restarted:
        messages.warning(request, _("This page was open for too long. Scan the new QR code."))
    if form.is_valid():
        code, present_code = form.cleaned_data["code"], form.cleaned_data.get("present_code", "")
        with showing_refusals(form, {Code.INVALID_ARGUMENTS: "code", Code.SECOND_FACTOR_WRONG: "present_code"}):
            codes = enrolment.enrol(user, form.secret, code, present_code=present_code, ip=client_ip(request))
            return _show_once(request, codes)
    qr_code = segno.make_qr(enrolment.provisioning_uri(user, form.secret))
    context = {
        "form": form,
        "replacing": replacing,
        "qr_code": qr_code.svg_data_uri(scale=4, light="#fff"),
        "next": safe_next(request),
    }
    return render(request, "accounts/second_factor.html", context)


@company_not_required
def recovery_codes(request: MemberRequest) -> HttpResponse:
    if not is_enrolled(request.user):
        return redirect("second-factor")
    form = CodeForm(posted(request))
    if form.is_valid():
        with showing_refusals(form, {Code.SECOND_FACTOR_WRONG: "code"}):
            codes = enrolment.renew_recovery_codes(request.user, form.cleaned_data["code"], ip=client_ip(request))
            return _show_once(request, codes)
    return render(request, "accounts/renew_recovery_codes.html", {"form": form})


def _show_once(request: HttpRequest, codes: list[str]) -> HttpResponse:
    """In the answer to the POST itself, so that they are never kept in a session."""
    return render(request, "accounts/recovery_codes.html", {"codes": codes, "next": safe_next(request)})


@login_not_required
def set_language(request: HttpRequest) -> HttpResponse:
    language = request.POST.get("language", "")
    if isinstance(request.user, User) and language in dict(settings.LANGUAGES):
        change_profile(request.user, name=request.user.name, language=language)
    return i18n.set_language(request)


@require_POST
def switch_company(request: MemberRequest) -> HttpResponse:
    """The middleware has already checked and remembered the posted `company`."""
    return redirect(settings.LOGIN_REDIRECT_URL)
