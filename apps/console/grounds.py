"""Why an action was allowed, from what it stored when it was asked."""

from typing import Any

from django.utils.translation import gettext as _

from apps.gate.access import visible_entries
from apps.gate.decision import Facts
from apps.gate.models import Action, Click, Decision, State
from apps.grants import wording
from apps.grants.models import Acceptance
from apps.grants.rule import Rule
from apps.journal.events import Event
from apps.tenancy.models import Member
from apps.tenancy.roles import Right


def grounds(reader: Member, action: Action) -> dict[str, Any]:
    facts, clicks = action.facts, list(action.clicks.order_by("id"))
    allowing = next((click for click in clicks if click.id == action.click_id), None)
    told = visible_entries(reader).filter(action_id=action.id, event=Event.CLICK, outcome__in=Decision.values)
    seqs = {entry.facts["click"]: entry.seq for entry in told}
    reads_settings = reader.may(Right.READ_SETTINGS)
    return {
        "went_ahead": bool(allowing or action.charged_on or not facts),
        "summary": _summary(action, allowing),
        "levels": _levels(facts) if facts else [],
        "acceptances": _acceptances(facts, ran_alone=bool(action.charged_on)) if facts else [],
        "clicks": [(click, seqs.get(click.id)) for click in clicks],
        "opens_connection": reads_settings or action.member_id == reader.id,
        "reads_settings": reads_settings,
        "reads_evidence": reader.may(Right.EXPORT_EVIDENCE),
    }


def _summary(action: Action, allowing: Click | None) -> str:
    if allowing and allowing.decision == Decision.RELEASE:
        return _("It was held, then an Admin released it. What left afterwards rests on that click.")
    if action.connection_id is None:
        return _("A member did it on screen, with their own rights. The AI settings do not apply to people.")
    if allowing:
        return _("A person read the request and approved it. An approved action uses no daily cap.")
    if action.facts is None:
        return _("The connection had the scope for it. This kind of action never needs a click.")
    if action.charged_on:
        return _("It ran without a click: the company and the connection both allowed that, and it fitted both caps.")
    if action.current_state == State.PENDING:
        return _("It is not allowed yet: it waits for a person's click.")
    return _("It was never allowed: it needed a person's approval, and did not go ahead.")


def _levels(facts: Facts) -> list[dict[str, Any]]:
    def level(label: str, rule: Rule, used: int) -> dict[str, Any]:
        numbers = {"used": used, "cap": wording.amount(facts.effect, rule.cap)}
        return {
            "label": label,
            "rule": wording.describe_rules(facts.effect, rule),
            "used": _("Already used that day: %(used)s of %(cap)s.") % numbers,
        }

    return [
        level(_("The company's rule then"), facts.policy, facts.used_in_product),
        level(_("The connection's rule then"), facts.connection, facts.used_by_connection),
    ]


def _acceptances(facts: Facts, *, ran_alone: bool) -> list[tuple[Acceptance, list[str]]]:
    """Each with what it gave this action. One that waited for a click owes only its scope to an acceptance."""
    gave = [(facts.scope_acceptance, _("Gave the connection the scope for this."))]
    if ran_alone:
        gave += [
            (facts.policy.mode_acceptance, _("Let AIs do this alone in the company.")),
            (facts.policy.cap_acceptance, _("Set the company's daily cap.")),
            (facts.connection.mode_acceptance, _("Let this connection do it alone.")),
            (facts.connection.cap_acceptance, _("Set this connection's daily cap.")),
            (facts.plain_script_acceptance, _("Declared this connection a plain script.")),
        ]
    accepted = Acceptance.objects.filter(pk__in=[each for each, _words in gave]).defer("text").order_by("id")
    return [(each, [words for given_by, words in gave if given_by == each.id]) for each in accepted]
