"""The decision as tables, and the proof that they leave none of its checks untested."""

import json
from functools import partial

import pytest

from apps.gate import decision
from apps.grants.rule import Rule
from apps.grants.standing import Standing
from apps.tenancy.roles import Right
from tests.properties.mutants import mutants_of

SETTINGS = {"mail:send": True, "send.mode": "alone", "send.cap": 10}
ACCEPTANCES = {"mail:send": "scope", "send.mode": "own mode", "send.cap": "own cap"}
STANDING = Standing(**dict.fromkeys(Standing._fields))._replace(
    connection_id="own",
    is_live=True,
    role="developer",
    products=["mail"],
    settings=SETTINGS,
    acceptances=ACCEPTANCES,
    stops=frozenset(),
)
POLICY = Rule("alone", 20, "policy mode", "policy cap")
FACTS = {
    "effect": "send",
    "units": 1,
    "always_reviewed": False,
    "ask_approval": False,
    "scope_acceptance": "scope",
    "policy": POLICY,
    "connection": Rule("alone", 10, "own mode", "own cap"),
    "used_in_product": 0,
    "used_by_connection": 0,
    "waiting": 0,
}
OFF, CLICK, UNACCEPTED = Rule("off", 20), Rule("click", 20, "an earlier acceptance"), Rule("alone", 20)
SCRIPT = {"plain_script_acceptance": "script"}
RUNS = ("run", "both", None)


def admits(standing, need, code, module):
    need = module.Need("mail", ("mail:send",))._replace(**need)
    assert module.admit(STANDING._replace(**standing), need) == code


def decides(facts, verdict, module):
    facts = module.Facts(**FACTS | facts)
    assert module.decide(facts) == verdict
    assert module.Facts.from_record(json.loads(json.dumps(facts.as_record()))) == facts


def leaves(facts, policy, connection, module):
    assert module.Facts(**FACTS | facts).left == {"policy": policy, "connection": connection}


def rests_on(facts, acceptances, module):
    assert module.Facts(**FACTS | facts).acceptances == acceptances


def stays_alone(facts, standing, policy, expected, module):
    then = module.Facts(**FACTS | facts)
    assert module.still_alone(then, STANDING._replace(**standing), "mail:send", policy) is expected


def now_accepted(name, acceptance):
    return {"acceptances": ACCEPTANCES | {name: acceptance}}


TABLES = {
    admits: {
        "a live connection with the scope": ({}, {}, None),
        "an ended one, before any stop": ({"is_live": False, "stops": {"company"}}, {}, "unauthenticated"),
        **{f"under the {stop} stop": ({"stops": {stop}}, {}, "stopped") for stop in ("company", "mail", "own")},
        "under stops of others": ({"stops": {"lead", "another"}}, {}, None),
        "tightening under a stop": ({"stops": {"company"}}, {"despite_stop": True}, None),
        "without the scope": ({"settings": SETTINGS | {"mail:send": False}}, {}, "scope_missing"),
        "with one of several scopes": ({}, {"scopes": ("mail:read", "mail:send")}, None),
        "needing no scope or product": ({"products": []}, {"product": "", "scopes": ()}, None),
        "in a product closed to its member": ({"products": ["lead"]}, {}, "forbidden"),
        "with its member's right": ({}, {"right": Right.READ_SETTINGS}, None),
        "without its member's right": ({"role": "user"}, {"right": Right.READ_SETTINGS}, "forbidden"),
    },
    decides: {
        "alone at both levels": ({}, RUNS),
        "off": ({"policy": OFF}, ("refuse", "policy", "policy_off")),
        "off, asking a person": ({"policy": OFF, "ask_approval": True}, ("refuse", "policy", "policy_off")),
        **{
            f"{effect} with {name} in the {level}": ({"effect": effect, level: rule}, ("wait", level, None))
            for effect in ("spend", "send", "publish", "delete")
            for level in ("policy", "connection")
            for name, rule in (("click", CLICK), ("an unaccepted alone", UNACCEPTED))
        },
        "an unaccepted scope": ({"scope_acceptance": ""}, ("wait", "connection", None)),
        "write, with no acceptance": (
            {"effect": "write", "scope_acceptance": "", "policy": UNACCEPTED, "connection": UNACCEPTED},
            RUNS,
        ),
        "write on click": ({"effect": "write", "policy": CLICK}, ("wait", "policy", None)),
        "always reviewed": ({"always_reviewed": True}, ("wait", "operation", None)),
        "asking a person, beyond the caps": ({"ask_approval": True, "units": 99}, ("wait", "caller", None)),
        "the fiftieth to wait": ({"policy": CLICK, "waiting": 49}, ("wait", "policy", None)),
        "the fifty-first to wait": ({"policy": CLICK, "waiting": 50}, ("refuse", "queue", "too_many_pending")),
        "alone beside a full queue": ({"waiting": 50}, RUNS),
        "the last units of both caps": ({"units": 3, "used_in_product": 17, "used_by_connection": 7}, RUNS),
        "one over the product's cap": ({"units": 3, "used_in_product": 18}, ("refuse", "policy", "cap_exceeded")),
        "one over its own cap": ({"units": 3, "used_by_connection": 8}, ("refuse", "connection", "cap_exceeded")),
    },
    leaves: {
        "part of each cap": ({"used_in_product": 5, "used_by_connection": 2}, 15, 8),
        "nothing of lowered caps": ({"used_in_product": 25, "used_by_connection": 12}, 0, 0),
    },
    rests_on: {
        "every acceptance": (SCRIPT, ["own cap", "own mode", "policy cap", "policy mode", "scope", "script"]),
        "only those given": ({"policy": UNACCEPTED, "connection": UNACCEPTED}, ["scope"]),
    },
    stays_alone: {
        "when nothing changed": ({}, {}, POLICY, True),
        "under a lower cap": ({}, {}, POLICY._replace(cap=0, cap_acceptance=""), True),
        "not with the policy on click": ({}, {}, POLICY._replace(mode="click"), False),
        "not with the policy opened anew": ({}, {}, POLICY._replace(mode_acceptance="new"), False),
        "not with the connection on click": ({}, {"settings": SETTINGS | {"send.mode": "click"}}, POLICY, False),
        "not with the connection opened anew": ({}, now_accepted("send.mode", "new"), POLICY, False),
        "not with the scope granted anew": ({}, now_accepted("mail:send", "new"), POLICY, False),
        "as the same plain script": (SCRIPT, now_accepted("plain_script", "script"), POLICY, True),
        "as a plain script since": ({}, now_accepted("plain_script", "script"), POLICY, True),
        "not once it is no plain script": (SCRIPT, {}, POLICY, False),
    },
}
CASES = {
    f"{check.__name__}: {name}": partial(check, *row) for check, rows in TABLES.items() for name, row in rows.items()
}


@pytest.mark.parametrize("name", CASES)
def test_the_decision_follows_its_table(name):
    CASES[name](decision)


def passes_every_case(module):
    try:
        for case in CASES.values():
            case(module)
    except Exception:
        return False
    return True


def test_breaking_any_check_of_the_decision_fails_a_case():
    survived = [(name, passes_every_case(mutant)) for name, mutant in mutants_of(decision)]

    assert passes_every_case(decision)
    assert len(survived) > 100
    assert [name for name, passed in survived if passed] == []
