import json
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from pydantic import TypeAdapter, ValidationError

from apps.accounts.second_factor import is_enrolled
from apps.accounts.views.common import posted, safe_next
from apps.console.forms.consent import ConsentForm
from apps.core.forms import showing_refusals
from apps.core.refusal import Code, Refusal
from apps.grants.accepting import accept
from apps.grants.changes import Wanted
from apps.grants.changing import Changed
from apps.grants.warnings import warning_for
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right

_WANTED = TypeAdapter(Wanted)


def warning_url(wanted: Wanted, next_url: str = "") -> str:
    """The link grants nothing: the page works out the text again, and the Admin accepts that text."""
    query = wanted_query(wanted) | ({"next": next_url} if next_url else {})
    return f"{reverse('warning')}?{urlencode(query)}"


def wanted_query(wanted: Wanted) -> dict[str, str]:
    return {"wanted": json.dumps(wanted, separators=(",", ":"))}


def enrolment_url(next_url: str) -> str:
    return f"{reverse('second-factor')}?{urlencode({'next': next_url})}"


def after_change(request: MemberRequest, changed: Changed) -> HttpResponse:
    """Says what became of a settings form, and leads to the warning if there is one."""
    if changed.tightened:
        messages.success(request, _("The tighter settings are in force from now on."))
    if changed.requested:
        messages.info(request, _("You asked an Admin for the looser settings. They apply once an Admin accepts."))
    if changed.to_accept:
        return redirect(warning_url(changed.to_accept, request.path))
    if not changed.tightened and not changed.requested:
        messages.info(request, _("Nothing was changed."))
    return redirect(request.path)


@sensitive_post_parameters("code")
def warning(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.LOOSEN)
    wanted = wanted_in(request)
    back = safe_next(request) or reverse("connections")
    sent = ConsentForm(posted(request))
    if is_accepted(request, wanted, sent):
        messages.success(request, _("Your acceptance is recorded. The new settings are in force."))
        return redirect(back)
    try:
        context = warning_context(request, wanted, sent)
    except Refusal as refusal:
        if refusal.code != Code.CONFLICT:
            raise
        messages.info(request, refusal.message)
        return redirect(back)
    if not is_enrolled(request.user):
        messages.info(request, _("Accepting a warning needs a second factor. Set one up, and you will come back."))
        return redirect(enrolment_url(warning_url(wanted, back)))
    return render(request, "console/warnings/warning.html", context | {"back_url": back})


def is_accepted(request: MemberRequest, wanted: Wanted, sent: ConsentForm) -> bool:
    """Records the acceptance, or leaves on the form what stands in its way."""
    if sent.is_valid():
        with showing_refusals(sent, {Code.SECOND_FACTOR_WRONG: "code", Code.RATE_LIMITED: "code"}):
            accept(request.actor, wanted, sent.consent())
            return True
    return False


def warning_context(request: MemberRequest, wanted: Wanted, sent: ConsentForm) -> dict[str, Any]:
    text = warning_for(request.member, wanted)
    form = sent.under(text)
    return {"warning": text, "form": form, "is_stale": sent.is_bound and not form.is_bound}


def wanted_in(request: MemberRequest) -> Wanted:
    try:
        return _WANTED.validate_json(request.GET.get("wanted", ""), strict=True)
    except ValidationError:
        sentence = _("This link does not say which settings to change. Start again from the settings page.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence) from None


urlpatterns = [path("warning/", warning, name="warning")]
