"""The exact text that an Admin reads before anything is loosened."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from apps.core.canonical import digest, sha256
from apps.core.refusal import Code, Refusal
from apps.grants import wording
from apps.grants.access import not_ended
from apps.grants.changes import Change, Wanted, compare, levels_of
from apps.grants.models import Acceptance, Connection, Policy
from apps.grants.vocabulary import FIRST_CAPS, PLAIN_SCRIPT, Mode, cap_of, mode_of, scope_of
from apps.tenancy.actor import require
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right

VERSION = 1

AnyLevel = TypeVar("AnyLevel", Policy, Connection)


class Section(NamedTuple):
    heading: str
    lines: list[str]


@dataclass(frozen=True)
class WarningText:
    """A page shows `title`, every section and `statement`, and nothing of it in other words."""

    changes: list[Change]
    products: list[str]
    language: str
    title: str
    sections: list[Section]
    statement: str

    @property
    def text(self) -> str:
        blocks = ("\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in self.sections)
        return "\n\n".join([self.title, *blocks, self.statement])

    @property
    def text_sha256(self) -> str:
        return sha256(self.text.encode())

    @property
    def seal(self) -> str:
        """Goes out with the page and comes back with the form: it differs if the text or a setting has moved."""
        return digest([self.text_sha256, self.language, VERSION, [change.as_record() for change in self.changes]])


def warning_for(member: Member, wanted: Wanted) -> WarningText:
    require(member, Right.LOOSEN)
    changes = [c for c in compare(member, wanted) if c.loosens or _awaits_renewal(c)]
    if not changes:
        raise Refusal(Code.CONFLICT, gettext_lazy("These settings are already in force. There is nothing to accept."))
    sections = [
        Section(
            _heading(level), [wording.describe_change(c.name, c.before, c.after) for c in changes if c.level is level]
        )
        for level in levels_of(changes)
    ]
    consequences = list(_consequences(member, changes))
    if consequences:
        sections.append(Section(_("Once you accept"), [line for _product, line in consequences]))
    sections.append(Section(_("What this does not cover"), wording.not_covered()))
    named = {product for product, _line in consequences} | {change.name.partition(":")[0] for change in changes}
    return WarningText(
        changes=changes,
        products=[product for product in Product.values if product in named],
        language=str(get_language()),
        title=_("You are about to widen what an AI may do in the name of %(company)s.") % {"company": member.company},
        sections=sections,
        statement=_("I have read this warning, and I accept these changes on behalf of %(company)s.")
        % {"company": member.company},
    )


def _awaits_renewal(change: Change) -> bool:
    if not change.renews or change.tightens:
        return False
    behind = Acceptance.objects.filter(id=change.level.acceptances.get(change.name)).first()
    accepted = [(each["target"], each["name"], each["after"]) for each in behind.changes] if behind else []
    return (change.target, change.name, change.after) not in accepted


def _heading(level: Policy | Connection) -> str:
    if isinstance(level, Policy):
        return _("Policy of %(product)s, for all connections") % {"product": Product(level.product).label}
    values = {"name": level.name, "account": level.member.user.email}
    return _("Connection “%(name)s”, of %(account)s") % values


def _consequences(member: Member, changes: list[Change]) -> Iterator[tuple[str, str]]:
    """For each product and effect that is touched, what both levels will allow together."""
    touched = {(change.target, change.name) for change in changes}
    policies = {product: _after(policy, product, changes) for product, policy in Policy.by_product().items()}
    connections = [_after(c, c.id, changes) for c in Connection.objects.filter(not_ended()).order_by("id")]
    for product in member.company.products:
        for effect in FIRST_CAPS[product]:
            scope, rule = scope_of(product, effect), policies[product].rule(effect)
            names = (mode_of(effect), cap_of(effect), scope, PLAIN_SCRIPT)
            values = {"scope": wording.scope_label(scope)}
            policy_touched = any((product, name) in touched for name in names)
            if policy_touched:
                sentence = _("%(scope)s, limit for all connections together: %(allowed)s.")
                yield product, sentence % (values | {"allowed": wording.describe_rules(effect, rule)})
            for connection in connections:
                own = connection.rule(effect)
                set_free = policy_touched and own.mode == rule.mode == Mode.ALONE
                if connection.settings.get(scope) and (set_free or any((connection.id, n) in touched for n in names)):
                    allowed = wording.describe_rules(effect, rule, own)
                    sentence = _("%(scope)s, connection “%(name)s”: %(allowed)s.")
                    yield product, sentence % (values | {"name": connection.name, "allowed": allowed})


def _after(level: AnyLevel, target: str, changes: list[Change]) -> AnyLevel:
    level = copy(level)
    level.settings = level.settings | {change.name: change.after for change in changes if change.target == target}
    return level
