import pytest

from apps.gate.decision import decide
from apps.gate.models import Action
from apps.grants.models import Acceptance
from tests.cast import connect, let_alone, loosen
from tests.gate.support import action_of, left, people, tighten

PENDING = "pending_human_confirmation"


@pytest.mark.parametrize(
    ("policy", "connection", "outcome"),
    [
        ("alone", "alone", "queued"),
        ("alone", "click", PENDING),
        ("click", "alone", PENDING),
        ("click", "click", PENDING),
        ("off", "alone", "policy_off"),
        ("off", "click", "policy_off"),
    ],
)
def test_an_action_runs_without_a_click_only_if_both_levels_say_alone(acme, ai, policy, connection, outcome):
    let_alone(acme, ai)
    tighten(acme.admin, "mail", {"send.mode": policy})
    tighten(acme.admin, ai.id, {"send.mode": connection})

    answer = ai.send()

    assert answer.get("code", answer["status"]) == outcome


def test_off_refuses_even_a_request_for_approval(acme, ai):
    tighten(acme.admin, "mail", {"send.mode": "off"})

    assert ai.send(ask_approval=True)["code"] == "policy_off"
    assert not Action.objects.exists()


def test_opening_one_product_effect_and_connection_opens_no_other(acme, ai, declare):
    let_alone(acme, ai)

    assert declare("lead", "send").ask(ai)["status"] == PENDING
    assert declare("mail", "delete").ask(ai)["status"] == PENDING
    assert connect(acme).send()["status"] == PENDING


def test_an_action_that_runs_alone_counts_against_both_caps(acme, ai):
    let_alone(acme, ai, cap=10)

    ai.send(to=people(3))

    assert left(ai) == (7, 197)


def test_write_starts_alone_at_five_thousand_records_with_no_acceptance(acme, declare):
    ai, write = connect(acme, scopes=["mail:write"]), declare("mail", "write")

    answer = write.ask(ai, units=5000)

    assert (answer["status"], answer["result"]) == ("done", {"label": "first"})
    assert action_of(answer).acceptance_ids == []
    assert left(ai, "mail:write") == (0, 0)
    assert write.ask(ai, label="one more")["code"] == "cap_exceeded"


def test_write_waits_once_a_level_is_tightened(acme, ai, declare):
    write = declare("mail", "write")
    tighten(acme.developer, ai.id, {"write.mode": "click"})

    assert write.ask(ai)["status"] == PENDING
    assert write.ran == []


def test_an_action_that_ran_alone_points_to_every_acceptance_behind_it(acme, ai):
    scope = Acceptance.objects.get()
    policy = loosen(acme.admin, {"mail": {"send.mode": "alone"}})
    connection = loosen(acme.admin, {ai.id: {"send.mode": "alone"}})
    cap = loosen(acme.admin, {"mail": {"send.cap": 300}})
    loosen(acme.admin, {"mail": {"delete.mode": "alone"}})

    action = action_of(ai.send())

    assert set(action.acceptance_ids) == {scope.id, policy.id, connection.id, cap.id}
    assert action.click_id == ""


def test_an_action_stores_the_inputs_from_which_its_decision_can_be_replayed(acme, ai):
    let_alone(acme, ai, cap=10)
    ai.send(to=people(2))
    action = action_of(ai.send(to=people(3)))
    tighten(acme.admin, "mail", {"send.mode": "off"})

    facts = Action.objects.get(pk=action.id).facts

    assert (facts.effect, facts.units, facts.used_in_product, facts.used_by_connection) == ("send", 3, 2, 2)
    assert (facts.policy[:2], facts.connection[:2]) == (("alone", 10), ("alone", 200))
    assert decide(facts).outcome == "run"


def test_whoami_adds_up_both_levels(acme, ai):
    let_alone(acme, ai, cap=10)
    loosen(acme.admin, {"mail": {"delete.mode": "alone"}})
    tighten(acme.admin, "lead", {"send.mode": "off"})
    ai.send(to=people(4))

    rules = {rule["scope"]: (rule["mode"], rule["left_today"]) for rule in ai.mcp("whoami")["result"]["rules"]}

    assert (rules["mail:send"], rules["mail:delete"], rules["lead:send"]) == (("alone", 6), ("click", 0), ("off", 0))
