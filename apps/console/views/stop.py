from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _

from apps.accounts.forms import CodeForm
from apps.accounts.second_factor import is_enrolled
from apps.accounts.views.common import posted
from apps.console.stops import in_force, target_label
from apps.console.waiting import stuck_for
from apps.core.forms import showing_refusals
from apps.core.refusal import Code
from apps.gate import stopping
from apps.gate.models import State
from apps.grants.access import not_ended, visible_connections
from apps.grants.models import Stop
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.models import Member
from apps.tenancy.roles import Right


class StopForm(forms.Form):
    target = forms.ChoiceField(
        label=_("What do you want to stop?"),
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": _("Nothing was stopped. Choose one of these.")},
    )


def stop(request: MemberRequest) -> HttpResponse:
    member = request.member
    offered = _offered(member)
    asked = request.GET.get("target")
    form = StopForm(posted(request), initial={"target": asked if asked in offered else next(iter(offered), None)})
    form.fields["target"].choices = offered  # type: ignore[attr-defined]
    if form.is_valid():
        with showing_refusals(form):
            stopping.stop(request.actor, form.cleaned_data["target"])
            messages.success(request, _("Stopped. Its calls are refused, and what it had not sent yet is held."))
            return redirect("stop")
    stopped = in_force(member)
    context = {
        "form": form,
        "offered": offered,
        "stopped": stopped,
        # Someone who came to stop one more thing should not have to look for the button.
        "form_first": asked in offered and all(each.target != asked for each in stopped),
        "may_resume": member.may(Right.RESUME),
        "has_held_work": _has_held_work(member),
    }
    return render(request, "console/stop/stop.html", context)


def resume(request: MemberRequest) -> HttpResponse:
    member = request.member
    require(member, Right.RESUME)
    stopped = next((each for each in in_force(member) if each.target == request.GET.get("target")), None)
    if stopped is None:
        messages.info(request, _("This stop is no longer in force."))
        return redirect("stop")
    if not is_enrolled(request.user):
        messages.info(request, _("Resuming needs a second factor. Set one up first."))
        return redirect(f"{reverse('second-factor')}?{urlencode({'next': request.get_full_path()})}")
    form = CodeForm(posted(request))
    if form.is_valid():
        with showing_refusals(form, {Code.SECOND_FACTOR_WRONG: "code"}):
            stopping.resume(request.actor, stopped.target, form.cleaned_data["code"])
            messages.success(request, _("This stop is lifted."))
            return redirect("held-work" if _has_held_work(member) else "stop")
    return render(request, "console/stop/resume.html", {"form": form, "stopped": stopped})


def _offered(member: Member) -> dict[str, str]:
    connections = visible_connections(member).filter(not_ended()).order_by("name", "id")
    if not member.may(Right.STOP_EVERYTHING):
        return {each.id: target_label(each.id, each.name) for each in connections.filter(member=member)}
    wide = {target: target_label(target) for target in (Stop.COMPANY, *member.company.products)}
    return wide | {each.id: f"{target_label(each.id, each.name)} · {each.member}" for each in connections}


def _has_held_work(member: Member) -> bool:
    return stuck_for(member).filter(state=State.HELD).exists()


urlpatterns = [path("stop/", stop, name="stop"), path("stop/resume/", resume, name="resume")]
