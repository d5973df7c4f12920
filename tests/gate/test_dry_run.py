from apps.core.refusal import Code, Refusal
from apps.gate.deciding import reject
from apps.gate.models import Action
from apps.grants.models import Policy, Stop
from apps.jobs.models import Job
from tests.cast import actor, connect, let_alone, loosen
from tests.gate.support import left, people, tighten


def forecast(ai, **changes):
    return ai.send(dry_run=True, **changes)["result"]


def verdict(result):
    return result["would"], result.get("level"), result.get("code")


def test_a_dry_run_tells_the_cost_and_what_is_left_and_changes_nothing(acme, ai):
    let_alone(acme, ai, cap=5)
    ai.send()

    assert forecast(ai, to=people(3)) == {
        "dry_run": True,
        "would": "run",
        "level": "both",
        "cost": {"units": 3, "credits": 0},
        "left": {"policy": 4, "connection": 199},
    }
    assert (Action.objects.count(), Job.objects.count(), left(ai)) == (1, 1, (4, 199))


def test_a_dry_run_names_the_level_that_would_make_it_wait(acme, ai):
    assert verdict(forecast(ai)) == ("wait", "policy", None)
    loosen(acme.admin, {"mail": {"send.mode": "alone"}})
    assert verdict(forecast(ai)) == ("wait", "connection", None)
    loosen(acme.admin, {ai.id: {"send.mode": "alone"}})
    assert verdict(forecast(ai, ask_approval=True)) == ("wait", "caller", None)
    assert not Action.objects.exists()


def test_a_dry_run_names_the_level_that_would_refuse(acme, ai):
    let_alone(acme, ai)
    tighten(acme.admin, ai.id, {"send.cap": 1})
    assert verdict(forecast(ai, to=people(2))) == ("refuse", "connection", "cap_exceeded")
    assert forecast(ai, to=people(2))["details"]["left"] == ai.send(to=people(2))["details"]["left"] == 1

    tighten(acme.admin, "mail", {"send.mode": "off"})
    assert verdict(forecast(ai)) == ("refuse", "policy", "policy_off")


def test_a_dry_run_applies_the_products_fixed_rules_and_price(ai, declare):
    spend = declare("lead", "spend", credits=7)
    assert spend.ask(ai, units=7, dry_run=True)["result"]["cost"] == {"units": 7, "credits": 7}

    spend.plan_refusal = Refusal(Code.CONFLICT, "Not now.")
    assert verdict(spend.ask(ai, dry_run=True)["result"]) == ("refuse", "operation", "conflict")


def test_a_dry_run_foresees_a_repeat_and_a_rejection(acme, ai):
    action_id = ai.send()["action_id"]
    assert forecast(ai) == {"dry_run": True, "would": "repeat", "action_id": action_id}

    reject(actor(acme.admin), action_id)
    assert verdict(forecast(ai)) == ("refuse", None, "rejected")


def test_a_dry_run_needs_the_scope_like_the_real_call(acme, ai):
    assert connect(acme, scopes=["mail:read"]).send(dry_run=True)["code"] == "scope_missing"


def test_a_dry_run_neither_tightens_nor_stops(ai):
    assert ai.mcp("guardrails_stop", dry_run=True)["result"]["would"] == "run"
    assert ai.mcp("guardrails_tighten", target="mail", effect="send", cap=1, dry_run=True)["result"]["would"] == "run"

    assert not Stop.objects.exists()
    assert Policy.of("mail").rule("send").cap == 200
