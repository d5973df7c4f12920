import json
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
    query = {"wanted": json.dumps(wanted, separators=(",", ":"))} | ({"next": next_url} if next_url else {})
    return f"{reverse('warning')}?{urlencode(query)}"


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
    wanted = _wanted(request)
    back = safe_next(request) or reverse("connections")
    sent = ConsentForm(posted(request))
    if sent.is_valid():
        with showing_refusals(sent, {Code.SECOND_FACTOR_WRONG: "code", Code.RATE_LIMITED: "code"}):
            accept(request.actor, wanted, sent.consent())
            messages.success(request, _("Your acceptance is recorded. The new settings are in force."))
            return redirect(back)
    try:
        text = warning_for(request.member, wanted)
    except Refusal as refusal:
        if refusal.code != Code.CONFLICT:
            raise
        messages.info(request, refusal.message)
        return redirect(back)
    if not is_enrolled(request.user):
        messages.info(request, _("Accepting a warning needs a second factor. Set one up, and you will come back."))
        return redirect(f"{reverse('second-factor')}?{urlencode({'next': warning_url(wanted, back)})}")
    form = sent.under(text)
    context = {"warning": text, "form": form, "back_url": back, "is_stale": sent.is_bound and not form.is_bound}
    return render(request, "console/warnings/warning.html", context)


def _wanted(request: MemberRequest) -> Wanted:
    try:
        return _WANTED.validate_json(request.GET.get("wanted", ""), strict=True)
    except ValidationError:
        sentence = _("This link does not say which settings to change. Start again from the settings page.")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence) from None


urlpatterns = [path("warning/", warning, name="warning")]
