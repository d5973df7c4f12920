"""Seeded sequences of steps. To go further, set SEQUENCES (how many) and SEQUENCES_SEED."""

import os
from collections import Counter
from copy import deepcopy

from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from apps.grants.models import Connection
from apps.mailboxes.managing import add_sandbox
from tests.cast import actor, connect, loosen
from tests.gate.support import tighten
from tests.properties.machine import ROLES, START, Machine
from tests.properties.model import Model
from tests.second_factor import enrol

FIRST_SEED = int(os.environ.get("SEQUENCES_SEED", 1))
RUNS = settings(
    max_examples=int(os.environ.get("SEQUENCES", 15)),
    stateful_step_count=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
MUST_BE_REACHED = {
    *(f"answered {answer}" for answer in ("queued", "pending_human_confirmation", "cap_exceeded", "stopped")),
    *("approve", "reject", "release", "cancel", "repeat", "resumed", "accepted", "member changed"),
    *("done", "held", "failed", "refunded", "worker lost"),
}


def opening(cast):
    """Three AIs. The User's waits for clicks; the others send alone, under caps that a few calls reach."""
    add_sandbox(actor(cast.admin))
    model, ais = Model(START, {role: role for role in ROLES}), {}
    for role in ROLES:
        enrol(cast.member(role).user)
    for owner in ("developer", "admin", "user"):
        ai = connect(cast, cast.member(owner), ["mail:send", "guardrails:tighten"])
        ais[ai.id], model.owners[ai.id] = ai, owner
        model.settings[ai.id] = {"send.mode": "click", "send.cap": 4}
        model.loosen({(ai.id, "mail:send"): True}, Connection.objects.get(pk=ai.id).acceptances["mail:send"])
        tighten(cast.admin, ai.id, {"send.cap": 4})
    tighten(cast.admin, "mail", {"send.cap": 6})
    model.tighten("admin", "mail", "send.cap", 6)
    wanted = {target: {"send.mode": "alone"} for target in ["mail", *list(ais)[:2]]}
    model.loosen(model.looser(wanted), loosen(cast.admin, wanted).id)
    return ais, model


def test_no_sequence_of_steps_takes_the_gate_away_from_its_rules(acme, time_machine):
    time_machine.move_to(START, tick=False)
    ais, first = opening(acme)
    seen = Counter()

    def machine():
        model = deepcopy(first)
        model.seen = seen
        return Machine(acme, ais, model)

    # What a seed draws shifts with Hypothesis's version, so a batch that missed a state is followed by another.
    for number in range(FIRST_SEED, FIRST_SEED + 10):
        run_state_machine_as_test(seed(number)(machine), settings=RUNS)
        if MUST_BE_REACHED.issubset(seen):
            break

    print(f"Seeds {FIRST_SEED} to {number} reached {dict(seen)}")
    assert MUST_BE_REACHED - set(seen) == set()
