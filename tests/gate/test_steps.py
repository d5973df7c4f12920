"""What an operation can ask of the gate: a slow first step, a review whatever the settings, a tick, a late refusal."""

import pytest

from apps.core.refusal import Code, Refusal, not_found
from apps.core.slow import AT_ONCE
from apps.gate.deciding import approve
from apps.gate.models import Action, Click
from apps.gate.operation import register
from apps.gate.stopping import stop
from apps.grants.models import Policy
from apps.journal.events import Event
from apps.journal.verifying import first_break
from apps.journal.writing import record
from tests.cast import actor, connect, let_alone
from tests.gate.support import action_of, entries, left, refused, set_company, tighten
from tests.gate.trial import in_transaction


class Service:
    """The slow outside service that `prepare` asks."""

    def __init__(self):
        self.asked = []
        self.reply = lambda: "screened"

    def __call__(self, call, arguments):
        self.asked.append(arguments.label)
        assert not in_transaction()
        return self.reply()


@pytest.fixture
def service():
    return Service()


def raising(error):
    def step(*_):
        raise error

    return step


def test_prepare_runs_outside_any_transaction_and_feeds_the_plan(acme, ai, declare, service):
    write = declare(prepare=service)
    set_company(acme, calls_per_minute=1)

    assert write.ask(ai)["status"] == "done"
    assert [payload.content for payload in write.ran] == ["screened"]
    assert len(entries(event="call")) == 1


def test_prepare_does_not_run_for_a_refused_call_or_a_repeat(acme, ai, declare, service):
    write = declare(prepare=service)
    write.ask(ai, idempotency_key="k")

    assert write.ask(ai, idempotency_key="k")["repeat"] is True
    assert write.ask(connect(acme, scopes=["mail:read"]))["code"] == "scope_missing"
    assert write.ask(ai, units="many")["code"] == "invalid_arguments"
    set_company(acme, calls_per_minute=0)
    assert write.ask(ai)["code"] == "rate_limited"
    assert service.asked == ["first"]


def test_a_refusal_from_prepare_is_answered_and_journaled(ai, declare, service):
    write = declare(prepare=service)
    service.reply = raising(Refusal(Code.CONFLICT, "No."))

    assert write.ask(ai)["code"] == "conflict"
    assert (write.ran, [entry.outcome for entry in entries(event="call")]) == ([], ["conflict"])


def test_a_stop_that_comes_during_prepare_is_obeyed(acme, ai, declare, service):
    write = declare(prepare=service)
    service.reply = lambda: stop(actor(acme.admin), "company")

    assert (write.ask(ai)["code"], write.ran) == ("stopped", [])


def test_only_a_few_prepare_at_once_while_other_calls_go_on(ai, declare, service):
    write, answers = declare(prepare=service), []

    def call_meanwhile():
        assert ai.mcp("whoami")["status"] == "done"
        answers.append(write.ask(ai))
        return "screened"

    service.reply = call_meanwhile
    write.ask(ai)

    assert len(service.asked) == len(write.ran) == AT_ONCE
    assert (answers[0]["code"], answers[0]["details"]) == ("busy", {"retry_after": 2})


def test_a_prepare_that_breaks_frees_its_place(ai, declare, service):
    write = declare(prepare=service)
    service.reply = raising(TimeoutError())
    for _ in range(AT_ONCE):
        with pytest.raises(TimeoutError):
            write.ask(ai)

    service.reply = lambda: "screened"
    assert write.ask(ai)["status"] == "done"


@pytest.mark.parametrize(
    ("reply", "state"), [(lambda: "screened", "done"), (lambda: "different", "stale"), (raising(not_found()), "stale")]
)
def test_prepare_runs_again_at_the_click(acme, ai, declare, service, reply, state):
    delete = declare("mail", "delete", prepare=service)
    answer = delete.ask(ai)
    service.reply = reply

    assert approve(actor(acme.admin), answer["action_id"]).state == state
    assert (len(service.asked), len(delete.ran)) == (2, state == "done")


def test_a_click_that_finds_the_service_busy_can_be_made_again(acme, ai, declare, service):
    answer = declare("mail", "delete", prepare=service).ask(ai)
    service.reply = raising(Refusal(Code.BUSY, "Busy."))
    with refused("busy"):
        approve(actor(acme.admin), answer["action_id"])

    service.reply = lambda: "screened"
    assert approve(actor(acme.admin), answer["action_id"]).state == "done"


def test_a_click_that_is_not_allowed_prepares_nothing(acme, ai, declare, service):
    answer = declare("mail", "delete", prepare=service).ask(ai)

    with refused("forbidden"):
        approve(actor(acme.compliance), answer["action_id"])
    stop(actor(acme.admin), ai.id)
    with refused("stopped"):
        approve(actor(acme.admin), answer["action_id"])

    assert service.asked == ["first"]


def test_what_is_always_reviewed_waits_whatever_the_settings_but_off(acme, ai, declare):
    spend = declare("media", "spend", always_reviewed=True)
    let_alone(acme, ai, "spend", "media")

    action = action_of(spend.ask(ai))

    assert (action.state, action.decider, spend.ran) == ("pending", "operation", [])
    tighten(acme.admin, "media", {"spend.mode": "off"})
    assert spend.ask(ai, label="second")["code"] == "policy_off"


def test_a_named_tick_is_required_and_stored_with_the_click(acme, ai, declare):
    spend = declare("media", "spend", tick="I have reread this text")
    action_id = spend.ask(ai)["action_id"]

    with refused("invalid_arguments"):
        approve(actor(acme.admin), action_id)
    assert spend.ran == []

    approve(actor(acme.admin), action_id, ticked=True)
    assert (len(spend.ran), Click.objects.get().ticked) == (1, "I have reread this text")


def change_then_refuse(self, call, payload):
    Policy.first_offered("lead").save()
    record(Event.OUTCOME, call.actor)
    raise Refusal(Code.CONFLICT, "Found too late.")


def test_a_refusal_inside_run_undoes_the_change_and_keeps_its_journal_entry(acme, ai, declare):
    answer = declare(while_running=change_then_refuse).ask(ai, idempotency_key="k")

    assert answer["code"] == "conflict"
    assert (Policy.objects.count(), Action.objects.count(), entries(event="outcome")) == (0, 0, [])
    assert [entry.outcome for entry in entries(event="call")] == ["conflict"]
    assert (left(ai, "mail:write"), first_break(acme.company.id)) == ((5000, 5000), None)


def test_a_refusal_inside_run_at_the_click_leaves_the_action_waiting(acme, ai, declare):
    answer = declare("mail", "delete", while_running=change_then_refuse).ask(ai)

    with refused("conflict"):
        approve(actor(acme.admin), answer["action_id"])

    assert (ai.state(answer), Policy.objects.count(), Click.objects.count()) == ("pending", 0, 0)
    assert [entry.outcome for entry in entries(event="click")] == ["conflict"]
    assert first_break(acme.company.id) is None


def test_two_operations_cannot_share_a_name(declare):
    with pytest.raises(TypeError):
        register(type(declare()))
