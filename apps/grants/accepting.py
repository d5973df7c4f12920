"""The only place where a setting is loosened."""

from dataclasses import dataclass

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts import second_factor
from apps.core.canonical import digest
from apps.core.refusal import Code, Refusal
from apps.core.text import one_line
from apps.grants.access import open_requests
from apps.grants.changes import Wanted
from apps.grants.changing import store
from apps.grants.models import Acceptance, GrantRequest
from apps.grants.vocabulary import looseness
from apps.grants.warnings import VERSION, WarningText, warning_for
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.tenancy.actor import Actor, forbidden
from apps.tenancy.models import Member
from apps.tenancy.roles import Right


@dataclass(frozen=True)
class Consent:
    """What the Admin gave on the warning's page."""

    seal: str
    ticked: bool
    typed_name: str
    code: str


def accept(actor: Actor, wanted: Wanted, consent: Consent) -> Acceptance:
    """Call it outside any transaction: a wrong code must stay counted."""
    if not consent.ticked:
        raise Refusal(Code.INVALID_ARGUMENTS, _("Tick the box to say that you have read the warning."))
    typed_name = one_line(consent.typed_name, 150)
    # Checked first too, so that a warning that is out of date does not use up a code.
    with acting(actor, Right.LOOSEN) as member:
        _as_shown(member, wanted, consent.seal)
    method = second_factor.verify(member.user, consent.code)
    with acting(actor, Right.LOOSEN) as member:
        return _loosen(actor, member, _as_shown(member, wanted, consent.seal), typed_name, method)


def accept_as_sample(actor: Actor, wanted: Wanted) -> Acceptance:
    """Sets up a sample company. Nobody read the warning, and the record says so."""
    with acting(actor, Right.LOOSEN) as member:
        if not member.company.is_sample:
            raise forbidden()
        return _loosen(actor, member, warning_for(member, wanted), str(member), "none", is_sample=True)


def _as_shown(member: Member, wanted: Wanted, seal: str) -> WarningText:
    warning = warning_for(member, wanted)
    if warning.seal != seal:
        raise Refusal(Code.STALE, _("The settings changed while you were reading. Nothing was accepted: read again."))
    return warning


def _loosen(
    actor: Actor, member: Member, warning: WarningText, typed_name: str, method: str, is_sample: bool = False
) -> Acceptance:
    acceptance = Acceptance.objects.create(
        member=member,
        account=member.user.email,
        role=member.role,
        typed_name=typed_name,
        ip=actor.ip,
        browser=actor.browser,
        second_factor=method,
        at=timezone.now(),
        language=warning.language,
        version=VERSION,
        text=warning.text,
        text_sha256=warning.text_sha256,
        changes=[change.as_record() for change in warning.changes],
        products=warning.products,
        is_sample=is_sample,
    )
    for change in warning.changes:
        change.level.acceptances[change.name] = acceptance.id
    proof = digest(acceptance.as_record())
    store(Event.WARNING_ACCEPTED, actor, member, warning.changes, acceptance=acceptance.id, acceptance_digest=proof)
    _close_requests_met()
    return acceptance


def _close_requests_met() -> None:
    for request in open_requests():
        now = request.connection.settings
        if all(looseness(now.get(name, False)) >= looseness(value) for name, value in request.settings.items()):
            request.state = GrantRequest.State.GRANTED
            request.save()
