import pytest
from django.utils import timezone

from apps.accounts.members import change_member, remove_member
from apps.core.refusal import Code, Refusal
from apps.gate.access import visible_actions
from apps.gate.deciding import approve, reject
from apps.gate.models import Click
from apps.gate.stopping import stop
from apps.grants.models import Connection
from tests.ai import MAIL
from tests.cast import actor, connect, run_jobs
from tests.gate.support import action_of, delivered, entries, refused, send_on_screen, set_company, tighten


def test_a_click_runs_the_stored_parameters_once_without_the_ai(acme, ai):
    answer = ai.send()

    approve(actor(acme.developer), answer["action_id"])
    for decide in (approve, reject):
        with refused("conflict"):
            decide(actor(acme.admin), answer["action_id"])
    run_jobs()

    assert (delivered(), Click.objects.count(), ai.state(answer)) == (MAIL["to"], 1, "done")


def test_a_click_stores_the_person_their_address_the_time_and_what_they_saw(clock, acme, ai):
    answer, other = ai.send(), ai.send(text="Another text")
    clock.shift(90)

    approve(actor(acme.admin), answer["action_id"])

    action, click = action_of(answer), Click.objects.get()
    assert (action.click_id, action.acceptance_ids) == (click.id, [])
    assert (click.member, click.account, click.role) == (acme.admin, "admin@acme.example", "admin")
    assert (click.decision, click.ip, click.at) == ("approve", "203.0.113.7", timezone.now())
    assert click.digest == action.digest != action_of(other).digest
    told = entries(event="click")[0].facts
    assert (told["click"], told["digest"], told["account"], told["ip"]) == (
        click.id,
        click.digest,
        click.account,
        click.ip,
    )


def test_a_sensitive_action_done_on_screen_points_to_its_click(acme, ai):
    answer = send_on_screen(acme.user)

    click = Click.objects.get(pk=action_of(answer).click_id)
    assert (click.decision, click.member) == ("do", acme.user)


def test_a_rejection_runs_nothing_and_cannot_be_approved_afterwards(acme, ai):
    answer = ai.send()

    reject(actor(acme.developer), answer["action_id"], " Too early ")
    with refused("conflict"):
        approve(actor(acme.admin), answer["action_id"])
    run_jobs()

    progress = ai.mcp("mail_get_pending_action", action_id=answer["action_id"])["result"]
    assert (progress["state"], progress["reason"], progress["approval_url"]) == ("rejected", "Too early", None)
    assert (delivered(), Click.objects.get().decision) == ([], "reject")


@pytest.mark.parametrize("reason", ["a\0b", "x" * 1001], ids=["NUL", "long"])
def test_an_unusable_reason_rejects_nothing(acme, ai, reason):
    answer = ai.send()

    with refused("invalid_arguments"):
        reject(actor(acme.admin), answer["action_id"], reason)

    assert ai.state(answer) == "pending"


@pytest.mark.parametrize("decide", [approve, reject])
@pytest.mark.parametrize(
    ("owner", "role"), [("user", "admin"), ("user", "user"), ("developer", "developer"), ("admin", "admin")]
)
def test_an_admin_decides_any_action_and_others_their_own(acme, ai, decide, owner, role):
    answer = connect(acme, acme.member(owner)).send()

    assert decide(actor(acme.member(role)), answer["action_id"]).state in ("queued", "rejected")


@pytest.mark.parametrize("decide", [approve, reject])
def test_nobody_else_decides_an_action(acme, ai, outsider, decide):
    answer = connect(acme, acme.admin).send()

    for member in (acme.developer, acme.user, outsider.admin):
        with refused("not_found"):
            decide(actor(member), answer["action_id"])
    with refused("forbidden"):
        decide(actor(acme.compliance), answer["action_id"])

    assert action_of(answer).state == "pending"


def test_admin_and_compliance_see_every_action_and_others_their_own(acme, ai):
    developers, users = ai.send()["action_id"], connect(acme, acme.user).send()["action_id"]

    def seen(member):
        return {action.id for action in visible_actions(member)}

    assert seen(acme.admin) == seen(acme.compliance) == {developers, users}
    assert (seen(acme.developer), seen(acme.user)) == ({developers}, {users})


def change_requester(role, products):
    return lambda acme, ai: change_member(actor(acme.admin), acme.developer.id, role, products)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (change_requester("compliance", ["mail"]), "forbidden"),
        (change_requester("developer", ["lead"]), "forbidden"),
        (lambda acme, ai: set_company(acme, products=["lead"]), "forbidden"),
        (lambda acme, ai: Connection.objects.update(expires_at=timezone.now()), "forbidden"),
        (lambda acme, ai: tighten(acme.admin, ai.id, {"mail:send": False}), "scope_missing"),
        (lambda acme, ai: tighten(acme.admin, "mail", {"send.mode": "off"}), "policy_off"),
        (lambda acme, ai: stop(actor(acme.admin), "mail"), "stopped"),
    ],
    ids=["role", "products", "company's products", "expiry", "scope", "policy", "stop"],
)
def test_a_click_checks_again_what_stands_behind_the_request(acme, ai, change, code):
    answer = ai.send()
    change(acme, ai)

    with refused(code):
        approve(actor(acme.admin), answer["action_id"])
    run_jobs()

    assert (action_of(answer).state, delivered(), Click.objects.count()) == ("pending", [], 0)
    assert [entry.outcome for entry in entries(event="click")] == [code]


def test_a_click_checks_the_clickers_rights_of_that_moment(acme, ai):
    answer = ai.send()
    change_member(actor(acme.admin), acme.user.id, "admin", [])

    change_member(actor(acme.user), acme.admin.id, "compliance", [])
    with refused("forbidden"):
        approve(actor(acme.admin), answer["action_id"])
    change_member(actor(acme.user), acme.admin.id, "admin", [])
    remove_member(actor(acme.user), acme.admin.id)
    with refused("forbidden"):
        approve(actor(acme.admin), answer["action_id"])


def test_a_click_applies_the_products_fixed_rules_again(acme, ai, declare):
    delete = declare("mail", "delete")
    answer = delete.ask(ai)
    delete.plan_refusal = Refusal(Code.CONFLICT, "Not now.")

    with refused("conflict"):
        approve(actor(acme.admin), answer["action_id"])

    assert (delete.ran, ai.state(answer)) == ([], "pending")


def test_answer_and_journal_tell_the_same_outcome_at_each_step(acme, ai):
    answer = ai.send(idempotency_key="k")

    def told():
        last = entries(action_id=answer["action_id"])[-1]
        return {last.facts["state"], ai.state(answer), ai.send(idempotency_key="k")["state"]}

    assert told() == {"pending"}
    approve(actor(acme.admin), answer["action_id"])
    assert told() == {"queued"}
    run_jobs()
    assert told() == {"done"}
