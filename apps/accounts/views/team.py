from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.accounts import invitations, members
from apps.accounts.forms import AccessForm, InviteForm
from apps.accounts.models import Authenticator
from apps.accounts.system_mail import Delivery
from apps.accounts.views.common import posted
from apps.core.forms import showing_refusals
from apps.core.refusal import Code
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.models import Member
from apps.tenancy.roles import Right
from apps.tenancy.scoping import find

HISTORY_SHOWN = 100


def team(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.READ_SETTINGS)
    enrolled = Exists(Authenticator.objects.filter(user=OuterRef("user")))
    everyone = Member.objects.select_related("user").annotate(enrolled=enrolled).order_by("created_at")
    context = {
        "members": [member for member in everyone if not member.removed_at],
        "former_members": [member for member in everyone if member.removed_at],
        "invitations": invitations.open_invitations().order_by("id"),
        "manages": request.member.may(Right.MANAGE),
    }
    return render(request, "accounts/team.html", context)


def invite(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.MANAGE)
    form = InviteForm(posted(request), request.member.company)
    if form.is_valid():
        with showing_refusals(form, {Code.CONFLICT: "email", Code.INVALID_ARGUMENTS: "email"}):
            invitation, link = invitations.invite(request.actor, **form.cleaned_data)
            delivery = invitations.mail_invitation(invitation, link)
            if delivery is Delivery.SENT:
                messages.success(request, _("The invitation was sent to %(email)s.") % {"email": invitation.email})
                return redirect("team")
            context = {"invitation": invitation, "link": link, "failed": delivery is Delivery.FAILED}
            return render(request, "accounts/invitation_link.html", context)
    return render(request, "accounts/invite.html", {"form": form})


@require_POST
def withdraw_invitation(request: MemberRequest, invitation_id: str) -> HttpResponse:
    invitations.withdraw(request.actor, invitation_id)
    messages.success(request, _("The invitation is withdrawn. Its link no longer works."))
    return redirect("team")


def member(request: MemberRequest, member_id: str) -> HttpResponse:
    require(request.member, Right.MANAGE if request.method == "POST" else Right.READ_SETTINGS)
    shown = find(Member.objects.select_related("user", "company"), member_id)
    form = AccessForm(posted(request), shown.company, initial={"role": shown.role, "products": shown.products})
    if form.is_valid():
        with showing_refusals(form, {Code.CONFLICT: "role"}):
            changed = members.change_member(request.actor, member_id, **form.cleaned_data)
            messages.success(request, _("The role and products of %(name)s are saved.") % {"name": changed})
            return _back_to_team(request, changed)
    context = {
        "shown": shown,
        "form": form if request.member.may(Right.MANAGE) and not shown.removed_at else None,
        "versions": shown.history.select_related("history_user")[:HISTORY_SHOWN],
    }
    return render(request, "accounts/member.html", context)


def remove_member(request: MemberRequest, member_id: str) -> HttpResponse:
    if request.method != "POST":
        require(request.member, Right.MANAGE)
        return render(request, "accounts/remove_member.html", {"shown": find(members.current_members(), member_id)})
    removed = members.remove_member(request.actor, member_id)
    messages.success(request, _("%(name)s is no longer a member.") % {"name": removed})
    return _back_to_team(request, removed)


def _back_to_team(request: MemberRequest, changed: Member) -> HttpResponse:
    shut_out = changed == request.member and not (changed.is_active and changed.may(Right.READ_SETTINGS))
    return redirect(settings.LOGIN_REDIRECT_URL if shut_out else "team")
