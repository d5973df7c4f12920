"""Every operation, for every role, scope, policy and mode, through both doors. The expected verdict uses no code of
the gate's."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pytest

from apps.gate.operation import OPERATIONS
from apps.grants.changing import change_settings
from apps.grants.models import Connection
from apps.grants.vocabulary import FIRST_CAPS
from apps.tenancy.models import Member
from apps.tenancy.scoping import within
from tests.cast import actor
from tests.generated.calls import DOORS, call, without_ids
from tests.generated.tables import undone

PRODUCTS = ("lead", "media", "mail")
WORKERS = ("admin", "developer", "user")
SHUT_OUT = "user without the product"
# For operations of no product: the scope that opens each, if it needs one, and the roles that may use it.
OF_NO_PRODUCT = {
    "list_actions": (("lead:", "media:", "mail:"), (*WORKERS, SHUT_OUT, "compliance")),
    "evidence_list_acceptances": ("evidence:read", ("admin", "compliance")),
    "evidence_list_journal": ("evidence:read", ("admin", "compliance")),
    "whoami": ("", (*WORKERS, SHUT_OUT, "compliance")),
    "guardrails_tighten": ("guardrails:tighten", (*WORKERS, SHUT_OUT)),
    "guardrails_stop": ("guardrails:tighten", (*WORKERS, SHUT_OUT)),
}
# Operations that wait for a person whatever the settings say.
ALWAYS_REVIEWED = set()


class Kind(NamedTuple):
    """Operations of one kind share their set-up."""

    # Any scope that starts with it opens the operation.
    scope: str | tuple
    roles: tuple
    product: str = ""
    # Empty if no policy governs it.
    effect: str = ""


def kind_of(name):
    product, effect = name.partition("_")[0], str(OPERATIONS[name].effect)
    if product not in PRODUCTS:
        return Kind(*OF_NO_PRODUCT.get(name, ("", ())))
    if name == f"{product}_get_pending_action":
        return Kind(f"{product}:", WORKERS, product)
    return Kind(f"{product}:{effect}", WORKERS, product, "" if effect == "read" else effect)


def expected(name, role, held, policy, mode):
    kind = kind_of(name)
    if role not in kind.roles:
        return {"forbidden", "scope_missing"}
    if kind.scope and not held:
        return {"scope_missing"}
    if kind.effect and policy == "off":
        return {"policy_off"}
    if name in ALWAYS_REVIEWED or (kind.effect and "click" in (policy, mode)):
        return {"pending_human_confirmation"}
    return {"done", "queued"}


KINDS = defaultdict(list)
for _name in OPERATIONS:
    KINDS[kind_of(_name)].append(_name)


def situations(company, kind):
    """Everything starts open, and only what bears on `kind` is closed, so that reading the wrong setting shows."""
    ai, products = company.ai.id, [kind.product] if kind.product else PRODUCTS
    with within(company.cast.company.id):
        connection = Connection.objects.get(pk=ai)
        # As if its member had been an Admin when it was made.
        connection.settings["evidence:read"] = True
        connection.save()
    scopes = [scope for scope in connection.scopes if scope.startswith(kind.scope)]

    def modes(mode, product):
        return {f"{effect}.mode": mode for effect in FIRST_CAPS[product] if kind.effect in ("", effect)}

    def each(values, wanted):
        """The first value is the one in force."""
        yield values[0]
        for value in values[1:]:
            with undone():
                change_settings(actor(company.cast.admin), wanted(value))
                yield value

    for held in each([True, False], lambda held: {ai: dict.fromkeys(scopes, held)}):
        for mode in each(["alone", "click"], lambda mode: {ai: modes(mode, products[0])}):
            for policy in each(["alone", "click", "off"], lambda mode: {p: modes(mode, p) for p in products}):
                for role in (*WORKERS, SHUT_OUT, "compliance"):
                    opened = [each for each in PRODUCTS if role != SHUT_OUT or each not in products]
                    with undone():
                        with within(company.cast.company.id):
                            Member.objects.filter(pk=company.cast.developer.id).update(
                                role=role.split()[0], products=opened
                            )
                        yield role, held, policy, mode


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "+".join(KINDS[kind]))
def test_both_doors_and_the_tool_list_give_the_verdict_of_the_rules(ours, kind):
    assert kind.roles, f"Add {KINDS[kind]} to OF_NO_PRODUCT, in this file."
    wrong, ours = [], replace(ours, auditor=ours.ai)
    for situation in situations(ours, kind):
        listed = ours.ai.tools()
        for name in KINDS[kind]:
            answers = []
            for door in DOORS:
                with undone():
                    answers.append(call(ours, door, name))
            rest, mcp = answers
            verdict = mcp.get("code", mcp["status"])
            if without_ids(rest) != without_ids(mcp):
                wrong.append((name, situation, "the doors differ", rest, mcp))
            if verdict not in expected(name, *situation):
                wrong.append((name, situation, "unexpected", verdict))
            if (name in listed) == (mcp["status"] == "refused"):
                wrong.append((name, situation, "listed" if name in listed else "not listed", verdict))
    assert not wrong
