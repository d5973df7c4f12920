"""The consent screen, and the warning that may follow it."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from csp.decorators import csp_replace
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from apps.accounts.middleware import COMPANY
from apps.accounts.second_factor import is_enrolled
from apps.accounts.views.common import posted
from apps.console.forms.connections import KeyConnectionForm
from apps.console.forms.consent import ConsentForm
from apps.console.views.warnings import enrolment_url, is_accepted, wanted_in, wanted_query, warning_context
from apps.core.forms import showing_refusals
from apps.core.refusal import Code, Refusal
from apps.grants.access import scopes_in_force, stopped_targets
from apps.grants.connections import refuse_if_stopped_by_another
from apps.grants.models import Stop
from apps.grants.wording import scope_label
from apps.journal.writing import lock
from apps.oauth.asking import Asked, BadRequest, read_request
from apps.oauth.consenting import attach, give_up, issue_code, own_connection, reconnectable
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right

OFFERED = 5


def _step(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponseBase]:
    # Chromium holds every redirect after a form to `form-action`, even those that the client's own site makes next.
    @csp_replace({"form-action": None})
    @wraps(view)
    def step(request: Any, **path: str) -> HttpResponse:
        try:
            asked = read_request(request.GET)
        except BadRequest as bad:
            # A link, not a redirect: anyone can register a site, and would have us send people there unasked.
            back = bad.asked and bad.asked.answer(**dict(bad.error.twotuples[:2]))
            return render(request, "oauth/refused.html", {"bad": bad, "back_url": back}, status=400)
        if request.POST.get("decision") == "deny":
            if "connection_id" in path:
                give_up(request.actor, asked, path["connection_id"])
            return _leave(asked.answer(error="access_denied"))
        return view(request, asked, **path)

    return step


@_step
def authorize(request: MemberRequest, asked: Asked) -> HttpResponse:
    is_allowed = request.POST.get("decision") == "allow"
    if is_allowed and "reconnect" in request.POST:
        return _finish(request, asked, request.POST["reconnect"])
    form = KeyConnectionForm(posted(request) if is_allowed else None, request.member)
    form.initial["name"] = asked.client.name or asked.destination.name[:80]
    if form.is_valid():
        drawn_id = form.cleaned_data["connection_id"]
        with showing_refusals(form), lock(request.actor.company_id):
            connection_id, changed = attach(request.actor, asked, drawn_id, **form.arguments())
            if to_accept := form.with_policies(changed.to_accept):
                query = urlencode(wanted_query(to_accept) | {COMPANY: request.member.company_id})
                return redirect(f"{reverse('oauth-warning', args=[connection_id])}?{asked.query}&{query}")
            return _finish(request, asked, connection_id)
    return render(request, "oauth/consent.html", {"asked": asked, "form": form, **_choices(request, asked)})


@sensitive_post_parameters("code")
@_step
def warning(request: MemberRequest, asked: Asked, connection_id: str) -> HttpResponse:
    require(request.member, Right.LOOSEN)
    connection = own_connection(request.member, asked, connection_id)
    wanted, sent = wanted_in(request), ConsentForm(posted(request))
    if request.POST.get("decision") == "skip" or is_accepted(request, wanted, sent):
        return _finish(request, asked, connection.id)
    context: dict[str, Any] = {"asked": asked, "connection": connection}
    try:
        context |= warning_context(request, wanted, sent)
    except Refusal as refusal:
        if refusal.code != Code.CONFLICT:
            raise
        # Nothing is left to accept, as after the first click of two.
        if sent.is_bound:
            return _finish(request, asked, connection.id)
    if not is_enrolled(request.user):
        context["enrolment_url"] = enrolment_url(request.get_full_path())
    return render(request, "oauth/warning.html", context)


def _choices(request: MemberRequest, asked: Asked) -> dict[str, Any]:
    stops = stopped_targets()
    earlier = (
        reconnectable(request.member, asked)
        .filter(attachment__is_claimed=True)
        .select_related("member__company")[:OFFERED]
    )
    choices: dict[str, Any] = {
        "earlier": [(each, [scope_label(s) for s in scopes_in_force(each)], each.id in stops) for each in earlier],
        "is_company_stopped": Stop.COMPANY in stops,
    }
    try:
        refuse_if_stopped_by_another(request.member)
    except Refusal as refusal:
        choices["barred"] = refusal.message
    return choices


def _finish(request: MemberRequest, asked: Asked, connection_id: str) -> HttpResponse:
    return _leave(asked.answer(code=issue_code(request.actor, asked, connection_id)))


def _leave(url: str) -> HttpResponse:
    """Django's redirect refuses an app's own scheme."""
    return HttpResponse(status=303, headers={"Location": url})
