"""Tightening is immediate. Loosening is only ever handed on: to a warning, or to an Admin as a request."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.grants.access import may_tighten, open_requests
from apps.grants.changes import Change, Wanted, as_wanted, compare, levels_of
from apps.grants.models import Connection, GrantRequest, Policy
from apps.grants.vocabulary import FIRST_CAPS, SENSITIVE, Mode, Settings, mode_of, scope_of
from apps.journal.acting import acting
from apps.journal.events import Event
from apps.journal.writing import record
from apps.tenancy.actor import Actor, forbidden, rights_changed
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right
from apps.tenancy.scoping import find


@dataclass(frozen=True)
class Changed:
    tightened: list[Change]
    # What this Admin must now accept on a warning.
    to_accept: Wanted
    # What was asked of the Admins.
    requested: Wanted


def allowed_changes(actor: Actor, member: Member, wanted: Wanted) -> list[Change]:
    """The real changes in `wanted`. If one of them is not this actor's to make or ask for, all are refused."""
    changes = [change for change in compare(member, wanted) if change.loosens or change.tightens]
    if actor.connection_id:
        if Product.MEDIA in wanted:
            raise Refusal(Code.FORBIDDEN, _("Media's settings never change by API. An Admin changes them on screen."))
        if any(change.loosens for change in changes):
            raise Refusal(Code.FORBIDDEN, _("A connection can only tighten. An Admin loosens settings on screen."))
    for change in changes:
        if not may_tighten(member, change.level):
            raise forbidden()
        if change.loosens and not member.may(Right.LOOSEN) and not may_ask(member, change.level):
            raise Refusal(Code.FORBIDDEN, _("Only an Admin can loosen this setting or raise this cap."))
    return changes


def change_settings(actor: Actor, wanted: Wanted) -> Changed:
    with acting(actor, tightening=True) as member:
        changes = allowed_changes(actor, member, wanted)
        tighter = [change for change in changes if change.tightens]
        looser = [change for change in changes if change.loosens]
        if tighter:
            _tighten(actor, member, tighter)
        if actor.connection_id:
            return Changed(tighter, {}, {})
        if member.may(Right.LOOSEN):
            renewed = [replace(change, before=change.after) for change in tighter if change.renews]
            return Changed(tighter, as_wanted(looser + renewed), {})
        requested = as_wanted(looser)
        for connection_id, settings in requested.items():
            earlier = open_requests().filter(connection_id=connection_id)
            settings = (earlier.values_list("settings", flat=True).first() or {}) | settings
            earlier.update(state=GrantRequest.State.REPLACED)
            request = GrantRequest.objects.create(connection_id=connection_id, settings=settings)
            data = {"request": request.id, "changes": [c.as_record() for c in looser if c.target == connection_id]}
            record(Event.GRANT_REQUESTED, actor, connection_id=connection_id, data=data)
        return Changed(tighter, {}, requested)


def decline_request(actor: Actor, request_id: str) -> None:
    with acting(actor, Right.LOOSEN):
        request = find(open_requests(), request_id)
        request.state = GrantRequest.State.DECLINED
        request.save()
        record(Event.GRANT_DECLINED, actor, connection_id=request.connection_id, data={"request": request.id})


def store(event: Event, actor: Actor, member: Member, changes: list[Change], **data: str | bool) -> None:
    """Saves the new values, with one entry per policy or connection so that each shows in its own journal."""
    for change in changes:
        change.level.settings[change.name] = change.after
    for level in levels_of(changes):
        save_as(member, level)
        record(
            event,
            actor,
            product=level.product if isinstance(level, Policy) else "",
            connection_id=level.id if isinstance(level, Connection) else None,
            data={"changes": [change.as_record() for change in changes if change.level is level], **data},
        )


def save_as(member: Member, level: Policy | Connection) -> None:
    """Names the person in the row's history, whatever the door."""
    vars(level)["_history_user"] = member.user
    level.save()


def may_ask(member: Member, level: Policy | Connection) -> bool:
    return isinstance(level, Connection) and level.member_id == member.id and member.may(Right.WORK)


def policies_in_the_way(owner: Member, current: Settings, wanted: Settings, policies: dict[str, Policy]) -> Wanted:
    """What the products must also say for a connection to run alone where it is set to, once it has `wanted`."""
    after = current | wanted
    needed: Wanted = {}
    for product in owner.open_products:
        for effect in FIRST_CAPS[product]:
            mode = mode_of(effect)
            # `write` starts alone, so that says nothing of what anyone chose.
            chosen = after[mode] == Mode.ALONE and (effect in SENSITIVE or mode in wanted)
            if chosen and after.get(scope_of(product, effect)) and policies[product].settings[mode] != Mode.ALONE:
                needed.setdefault(product, {})[mode] = Mode.ALONE.value
    return needed


def _tighten(actor: Actor, member: Member, changes: list[Change]) -> None:
    for change in changes:
        # An accepted cap also covers any lower one. Every other acceptance ends with what it opened.
        if not change.name.endswith(".cap"):
            change.level.acceptances.pop(change.name, None)
    store(Event.TIGHTENED, actor, member, changes)
    rights_changed(actor)
