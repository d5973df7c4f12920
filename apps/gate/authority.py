"""Whether what stood behind an action still stands: asked at the click, and again before each job leaves."""

from functools import cache

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code
from apps.gate.decision import admit, admit_member, still_alone
from apps.gate.models import Action
from apps.grants import standing as standings
from apps.grants.models import Policy
from apps.grants.vocabulary import Mode
from apps.jobs.outcomes import explain
from apps.tenancy.models import Member

ACCEPTANCE_ENDED = "acceptance_ended"

explain(
    stopped=_("This AI was stopped."),
    unauthenticated=_("The connection was revoked or has expired, or its member has left."),
    scope_missing=_("The connection no longer has the scope for this."),
    forbidden=_("The member behind this request no longer has the right to do it."),
    policy_off=_("This is now turned off for every AI."),
    acceptance_ended=_("The setting that let this run alone has ended."),
)


class Grounds:
    """Reads each member, connection and policy once for many actions. It must not outlive the company's lock."""

    def __init__(self) -> None:
        self.member = cache(lambda member_id: Member.objects.select_related("user", "company").get(pk=member_id))
        self.standing = cache(standings.of_connection)
        self.policy = cache(Policy.of)


def lapse(action: Action, grounds: Grounds | None = None) -> Code | None:
    """Why not even a click can let this action go ahead, if so."""
    grounds = grounds or Grounds()
    need = action.declared.need
    if action.connection_id is None:
        member = grounds.member(action.member_id)
        return admit_member(member.role, member.open_products, need) if member.is_active else Code.FORBIDDEN
    return _lapse(action, grounds.standing(action.company_id, action.connection_id), grounds.policy(action.product))


def reason_to_hold(action: Action, grounds: Grounds) -> str:
    facts = action.facts
    if action.click_id or facts is None or action.connection_id is None:
        return lapse(action, grounds) or ""
    standing, policy = grounds.standing(action.company_id, action.connection_id), grounds.policy(action.product)
    if code := _lapse(action, standing, policy):
        return code
    return "" if still_alone(facts, standing, action.declared.scope, policy.rule(action.effect)) else ACCEPTANCE_ENDED


def _lapse(action: Action, standing: standings.Standing, policy: Policy) -> Code | None:
    is_off = policy.rule(action.effect).mode == Mode.OFF
    return admit(standing, action.declared.need) or (Code.POLICY_OFF if is_off else None)
