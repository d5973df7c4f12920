from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from apps.gate.deciding import approve, reject
from apps.gate.models import Action
from apps.gate.tasks import expire_actions
from apps.jobs.models import Job
from apps.tenancy.scoping import within
from tests.ai import MAIL
from tests.cast import actor, connect, let_alone, run_jobs
from tests.gate.support import action_of, delivered, entries, refused

pytestmark = pytest.mark.usefixtures("clock")

PENDING = "pending_human_confirmation"


def test_the_caller_gets_a_normal_answer_at_once_and_nothing_runs(ai):
    answer = ai.send()
    run_jobs()

    assert answer["status"] == PENDING
    assert answer["action_id"] in answer["approval_url"]
    assert (ai.state(answer), Job.objects.count(), delivered()) == ("pending", 0, [])


def test_an_action_holds_exactly_the_parameters_that_will_be_replayed(ai):
    text = "Uncut\u200b " * 5000 + "end"

    action = action_of(ai.send(text=text, idempotency_key="k", ask_approval=True))

    assert (action.operation, action.arguments) == ("mail_send_message", MAIL | {"text": text})


@pytest.mark.parametrize(("product", "other"), [("lead", "mail"), ("media", "lead"), ("mail", "media")])
def test_each_product_follows_its_own_actions(ai, declare, product, other):
    action_id = declare(product, "delete").ask(ai)["action_id"]

    assert ai.mcp(f"{product}_get_pending_action", action_id=action_id)["result"]["state"] == "pending"
    assert ai.mcp(f"{other}_get_pending_action", action_id=action_id)["code"] == "not_found"


def test_a_connection_follows_only_its_own_actions_and_needs_no_read_scope(acme, ai, outsider):
    sender = connect(acme, scopes=["mail:send"])
    answer = sender.send()

    assert sender.state(answer) == "pending"
    for other in (ai, connect(outsider)):
        assert other.mcp("mail_get_pending_action", action_id=answer["action_id"])["code"] == "not_found"


@pytest.mark.parametrize(("product", "hours"), [("lead", 24), ("mail", 72), ("media", 72)])
def test_an_action_expires_at_its_products_deadline_even_if_no_job_has_run(clock, acme, ai, declare, product, hours):
    delete = declare(product, "delete")
    in_time, too_late = delete.ask(ai, label="in time"), delete.ask(ai, label="too late")
    assert datetime.fromisoformat(too_late["expires_at"]) == timezone.now() + timedelta(hours=hours)

    clock.shift(timedelta(hours=hours, seconds=-1))
    approve(actor(acme.admin), in_time["action_id"])
    clock.shift(1)
    for decide in (approve, reject):
        with refused("expired"):
            decide(actor(acme.admin), too_late["action_id"])

    assert ai.mcp(f"{product}_get_pending_action", action_id=too_late["action_id"])["result"]["state"] == "expired"
    assert [payload.label for payload in delete.ran] == ["in time"]


def test_the_expiry_job_writes_down_what_is_overdue_in_every_company_once(clock, acme, ai, outsider, declare):
    delete = declare("mail", "delete")
    overdue, decided = delete.ask(ai), delete.ask(ai, label="decided")
    approve(actor(acme.admin), decided["action_id"])
    with within(outsider.company.id):
        theirs = delete.ask(connect(outsider))
    clock.shift(1)
    recent = delete.ask(ai, label="recent")
    clock.shift(timedelta(hours=72, seconds=-1))

    expire_actions()
    expire_actions()

    assert [action_of(answer).state for answer in (overdue, decided, recent)] == ["expired", "done", "pending"]
    assert [entry.action_id for entry in entries(outcome="expired")] == [overdue["action_id"]]
    with within(outsider.company.id):
        assert action_of(theirs).state == "expired"


@pytest.fixture
def fifty(ai, declare):
    delete = declare("mail", "delete")
    answers = [delete.ask(ai, label=str(number)) for number in range(50)]
    assert {answer["status"] for answer in answers} == {PENDING}
    return answers


def test_at_most_fifty_wait_per_company_and_product(acme, ai, outsider, declare, fifty):
    answer = connect(acme, acme.user).send()

    assert (answer["code"], answer["details"]) == ("too_many_pending", {"limit": 50})
    assert Action.objects.count() == 50
    assert declare("lead", "delete").ask(ai)["status"] == PENDING
    with within(outsider.company.id):
        assert declare("mail", "delete").ask(connect(outsider))["status"] == PENDING


def test_a_decision_or_a_deadline_frees_a_place(clock, acme, ai, fifty):
    reject(actor(acme.admin), fifty[0]["action_id"])
    assert ai.send()["status"] == PENDING
    assert ai.send(subject="Next")["code"] == "too_many_pending"

    clock.shift(timedelta(hours=72))
    assert ai.send(subject="Next")["status"] == PENDING


def test_a_full_queue_bars_neither_a_repeat_nor_what_runs_alone(acme, ai, declare, fifty):
    let_alone(acme, ai)

    assert declare("mail", "delete").ask(ai, label="7")["action_id"] == fifty[7]["action_id"]
    assert ai.send()["status"] == "queued"
