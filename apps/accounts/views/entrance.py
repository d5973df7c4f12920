"""The pages that open before there is a session."""

from urllib.parse import urlencode

from allauth.account.stages import LoginStageController
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.accounts import first_run, invitations, sample_sign_in, second_factor
from apps.accounts.forms import CodeForm, NewUserForm, SetUpForm
from apps.accounts.stage import SecondFactorStage
from apps.accounts.views.common import enter_as, posted, safe_next
from apps.core.client import client_ip
from apps.core.forms import showing_refusals
from apps.core.refusal import Code
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Role


@login_not_required
def sign_in_code(request: HttpRequest) -> HttpResponse:
    stage = LoginStageController.enter(request, SecondFactorStage.key)
    if stage is None:
        return redirect("account_login")
    form = CodeForm(posted(request))
    if form.is_valid():
        with showing_refusals(form, {Code.SECOND_FACTOR_WRONG: "code"}):
            if second_factor.verify(stage.login.user, form.cleaned_data["code"]) == "recovery_code":
                messages.warning(request, _("You used a recovery code. If you lost your phone, replace it in Profile."))
            return stage.exit()
    return render(request, "accounts/sign_in_code.html", {"form": form})


@login_not_required
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    first_run.check_link(token)
    form = SetUpForm(posted(request))
    if form.is_valid():
        with showing_refusals(form, {Code.CONFLICT: "email", Code.INVALID_ARGUMENTS: "company_name"}):
            member = first_run.set_up(
                token,
                form.unsaved_user(),
                form.cleaned_data["company_name"],
                time_zone=form.cleaned_data["time_zone"],
                language=form.cleaned_data["language"],
                ip=client_ip(request),
            )
            return _welcome(request, member)
    return render(request, "accounts/set_up.html", {"form": form})


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    found = invitations.invitation_behind(token)
    form = None
    if isinstance(request.user, User):
        if request.method == "POST":
            return _welcome(request, invitations.accept(token, request.user, ip=client_ip(request)))
    elif not User.objects.filter(email=found.email).exists():
        form = NewUserForm(posted(request), found.email)
        if form.is_valid():
            with showing_refusals(form):
                return _welcome(request, invitations.accept(token, form.unsaved_user(), ip=client_ip(request)))
    return render(request, "accounts/invitation.html", {"invitation": found, "form": form})


def _welcome(request: HttpRequest, member: Member) -> HttpResponse:
    enter_as(request, member)
    messages.success(request, _("Welcome to %(company)s.") % {"company": member.company.name})
    if member.role == Role.ADMIN and not second_factor.is_enrolled(member.user):
        return redirect(f"{reverse('second-factor')}?{urlencode({'next': settings.LOGIN_REDIRECT_URL})}")
    return redirect(settings.LOGIN_REDIRECT_URL)


@login_not_required
def sign_in_as_sample(request: HttpRequest, token: str) -> HttpResponse:
    """A GET only shows a button, because terminals and chat tools open links to preview them."""
    if request.method == "POST":
        enter_as(request, sample_sign_in.use_link(token))
        return redirect(safe_next(request) or "approvals")
    context = {"sample_admin": sample_sign_in.member_behind(token), "next": safe_next(request)}
    return render(request, "accounts/sample_sign_in.html", context)
