"""What a journal entry says, in the active language."""

from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from apps.gate.models import Decision
from apps.grants.wording import describe_change
from apps.jobs.outcomes import sentence as explanation
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.tenancy.roles import Product, Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

BY_EVENT: dict[str, "StrOrPromise"] = {
    Event.CALL: _("%(who)s asked for “%(operation)s”."),
    Event.CLICK: _("%(who)s tried to decide on “%(operation)s”."),
    Event.OUTCOME: _("Outcome of “%(operation)s”."),
    Event.STOPPED: _("%(who)s stopped %(target)s."),
    Event.RESUMED: _("%(who)s resumed %(target)s."),
    Event.TIGHTENED: _("%(who)s tightened the settings of “%(level)s”."),
    Event.WARNING_ACCEPTED: _("%(who)s accepted a warning on the settings of “%(level)s”."),
    Event.GRANT_REQUESTED: _("%(who)s asked the Admins for more rights for “%(level)s”."),
    Event.GRANT_DECLINED: _("%(who)s declined a request for more rights for “%(level)s”."),
    Event.CONNECTION_CREATED: _("%(who)s created the connection “%(level)s”."),
    Event.KEY_ISSUED: _("%(who)s got a key for “%(level)s”."),
    Event.KEY_ROTATED: _("%(who)s replaced the key of “%(level)s”."),
    Event.CLIENT_ALLOWED: _("%(who)s allowed an app to use “%(level)s”."),
    Event.TOKENS_ISSUED: _("The app of “%(level)s” signed in."),
    Event.TOKENS_REVOKED: _("A sign-in of the app of “%(level)s” was ended."),
    Event.TOKENS_REUSED: _("An old secret of “%(level)s” was used again and may be stolen, so its app was signed out."),
    Event.CONNECTION_ABANDONED: _("“%(level)s” was revoked, because its app never finished connecting."),
    Event.CONNECTION_REVOKED: _("%(who)s revoked the connection “%(level)s”."),
    Event.CHAIN_BROKEN: _("A check found that part of the journal was changed or removed."),
    Event.COMPANY_CREATED: _("The company was created."),
    Event.MEMBER_INVITED: _("%(who)s invited %(person)s."),
    Event.INVITATION_WITHDRAWN: _("%(who)s withdrew the invitation of %(person)s."),
    Event.MEMBER_JOINED: _("%(who)s joined the company."),
    Event.MEMBER_CHANGED: _("%(who)s changed the role or products of %(person)s."),
    Event.MEMBER_REMOVED: _("%(who)s removed %(person)s from the company."),
    Event.SECOND_FACTOR_ENROLLED: _("%(who)s set up a second factor."),
    Event.SECOND_FACTOR_RESET: _("%(who)s reset the second factor of %(person)s."),
    Event.RECOVERY_CODES_RENEWED: _("%(who)s renewed their recovery codes."),
    Event.RETENTION_CHANGED: _("%(who)s changed how long personal details are kept."),
    Event.PERSON_ERASED: _("%(who)s erased the details of one person."),
    Event.MAILBOX_ADDED: _("%(who)s added the mailbox %(address)s."),
    Event.MAILBOX_CHANGED: _("%(who)s changed the mailbox %(address)s."),
    Event.MAILBOX_REMOVED: _("%(who)s removed the mailbox %(address)s."),
    Event.MAILBOX_TESTED: _("%(who)s tested the mailbox %(address)s."),
    Event.WEBHOOK_ADDED: _("%(who)s added a webhook at %(address)s."),
    Event.WEBHOOK_TESTED: _("%(who)s tested the webhook at %(address)s."),
    Event.WEBHOOK_ROTATED: _("%(who)s replaced the secret of the webhook at %(address)s."),
    Event.WEBHOOK_REMOVED: _("%(who)s removed the webhook at %(address)s."),
    Event.EVIDENCE_EXPORTED: _("%(who)s exported evidence."),
    Event.EXPORT_DOWNLOADED: _("%(who)s downloaded an export of evidence."),
}
_BY_DECISION: dict[str, "StrOrPromise"] = {
    Decision.DO: _("%(who)s confirmed “%(operation)s” on screen."),
    Decision.APPROVE: _("%(who)s approved “%(operation)s”."),
    Decision.REJECT: _("%(who)s rejected “%(operation)s”."),
    Decision.RELEASE: _("%(who)s released “%(operation)s”."),
    Decision.CANCEL: _("%(who)s cancelled “%(operation)s”."),
    Decision.HAPPENED: _("%(who)s checked “%(operation)s”: it did leave."),
    Decision.DID_NOT_HAPPEN: _("%(who)s checked “%(operation)s”: it did not leave."),
}


def headline(entry: Entry, names: dict[str, Any]) -> str:
    """`names` gives who, operation, target and level."""
    erased = gettext("(details erased)")
    personal = {"person": entry.facts.get("email", erased), "address": entry.facts.get("address", erased)}
    decided = entry.event == Event.CLICK and entry.kind != Kind.REFUSALS
    return str(_BY_DECISION[entry.outcome] if decided else BY_EVENT[entry.event]) % (names | personal)


def notes(entry: Entry) -> list[str]:
    facts = entry.facts
    said = [describe_change(each["name"], each["before"], each["after"]) for each in facts.get("changes", [])]
    if entry.event == Event.GRANT_REQUESTED:
        said.insert(0, gettext("Only if an Admin accepts:"))
    if facts.get("repeat"):
        said.append(gettext("A repeat of an earlier request. Nothing new was done."))
    if "would" in facts:
        said.append(gettext("It only asked what would happen. Nothing was done."))
    if code := facts.get("code") or facts.get("fault"):
        said.append(explanation(code))
    if reason := facts.get("reason"):
        said.append(gettext("Reason given: “%(reason)s”") % {"reason": reason})
    if count := len(facts.get("in_flight", [])):
        words = ngettext("%(count)s item was already in flight.", "%(count)s items were already in flight.", count)
        said.append(words % {"count": count})
    if "months_before" in facts:
        said.append(gettext("From %(months_before)s to %(months)s months.") % facts)
    if entry.event in (Event.MEMBER_INVITED, Event.MEMBER_JOINED):
        said.append(gettext("Role and products: %(after)s.") % {"after": _access(facts)})
    if entry.event == Event.MEMBER_CHANGED:
        words = gettext("Before: %(before)s. After: %(after)s.")
        said.append(words % {"before": _access(facts["before"]), "after": _access(facts["after"])})
    return said


def _access(facts: dict[str, Any]) -> str:
    return ", ".join([str(Role(facts["role"]).label), *(str(Product(each).label) for each in facts["products"])])
