from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.views.common import posted, safe_next
from apps.console import progress
from apps.console.grounds import grounds
from apps.console.waiting import pending_for, stuck_for
from apps.core.paging import page
from apps.core.refusal import Code, Refusal
from apps.gate import deciding
from apps.gate.access import may_decide, visible_actions
from apps.gate.authority import lapse
from apps.gate.models import Action, Decision, State
from apps.grants.wording import amount
from apps.jobs.models import UNSENT
from apps.jobs.outcomes import sentence
from apps.tenancy.actor import Actor, MemberRequest
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find

REFRESH_SECONDS = 2
# Counted from the action's last change, so that a forgotten tab falls quiet.
REFRESH_FOR = timedelta(minutes=1)
HELD_PER_PAGE = 20

TOLD_IN_A_LIST = {
    Decision.RELEASE: _("Released. It is on its way."),
    Decision.CANCEL: _("Cancelled. It will not leave."),
}


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(
        label=_("Decision"), choices=[choice for choice in Decision.choices if choice[0] != Decision.DO]
    )
    ticked = forms.BooleanField(required=False)
    reason = forms.CharField(
        label=_("Reason, if you reject it (optional)"),
        help_text=_("Your AI will read it."),
        required=False,
        max_length=deciding.MAX_REASON,
        widget=forms.Textarea({"rows": 2}),
    )
    job = forms.CharField(required=False, widget=forms.HiddenInput)


def card(request: MemberRequest, action_id: str) -> HttpResponse:
    action = find(visible_actions(request.member).select_related("connection", "member__user"), action_id)
    form = DecisionForm(posted(request))
    form.fields["ticked"].label = action.declared.tick
    if form.is_valid():
        back = safe_next(request)
        try:
            _decide(request.actor, action.id, **form.cleaned_data)
        except Refusal as refusal:
            if refusal.code == Code.INVALID_ARGUMENTS:
                form.add_error("ticked" if action.declared.tick else None, refusal.message)
                return _show(request, action, form)
            is_late = refusal.code in (Code.CONFLICT, Code.EXPIRED)
            messages.add_message(request, messages.INFO if is_late else messages.WARNING, refusal.message)
        else:
            if back and (told := TOLD_IN_A_LIST.get(form.cleaned_data["decision"])):
                messages.success(request, told)
        return redirect(back) if back else redirect("action", action.id)
    return _show(request, action, form)


def _decide(actor: Actor, action_id: str, decision: str, ticked: bool, reason: str, job: str) -> None:
    match decision:
        case Decision.APPROVE:
            deciding.approve(actor, action_id, ticked)
        case Decision.REJECT:
            deciding.reject(actor, action_id, reason)
        case Decision.RELEASE:
            deciding.release(actor, action_id)
        case Decision.CANCEL:
            deciding.cancel(actor, action_id)
        case _:
            deciding.settle(actor, action_id, job, happened=decision == Decision.HAPPENED)


def _show(request: MemberRequest, action: Action, form: DecisionForm) -> HttpResponse:
    member, state = request.member, action.current_state
    groups = progress.job_groups(action)
    decides = may_decide(member, action)
    refreshes = state == State.QUEUED and not form.is_bound and timezone.now() - action.changed_at < REFRESH_FOR
    context: dict[str, Any] = {
        "action": action,
        "state": state,
        "form": form,
        "obstacle": sentence(lapse(action) or "") if state == State.PENDING else "",
        "meaning": progress.MEANING[state],
        "is_partly_done": progress.is_partly_done(action),
        "why": progress.WHY_IT_WAITS.get(action.decider),
        "amount": amount(action.effect, action.units),
        "job_groups": groups,
        "grounds": grounds(member, action),
        "decides": decides,
        "may_release": decides and state == State.HELD and member.may(Right.RESUME),
        "may_cancel": decides and any(group[0].state in UNSENT for group in groups),
        "opens_sandbox": Product.MAIL in member.open_products,
        "refreshes": refreshes,
    }
    response = render(request, "console/actions/action.html", context)
    if refreshes:
        response["Refresh"] = REFRESH_SECONDS
    return response


def approvals(request: MemberRequest) -> HttpResponse:
    member = request.member
    context = {
        "pending": pending_for(member),
        "stuck": page(stuck_for(member).defer("payload"), request.GET.get("cursor")),
        "decides": member.may(Right.DECIDE_OWN_ACTIONS),
    }
    return render(request, "console/actions/approvals.html", context)


def held_work(request: MemberRequest) -> HttpResponse:
    member = request.member
    context = {
        "page": page(stuck_for(member).filter(state=State.HELD), request.GET.get("cursor"), HELD_PER_PAGE),
        "decides": member.may(Right.DECIDE_OWN_ACTIONS),
        "may_release": member.may(Right.RESUME),
    }
    return render(request, "console/actions/held.html", context)


urlpatterns = [
    path("actions/<str:action_id>/", card, name="action"),
    path("approvals/", approvals, name="approvals"),
    path("approvals/held/", held_work, name="held-work"),
]
