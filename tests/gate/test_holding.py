import pytest
from django.utils import timezone

from apps.accounts.members import change_member, remove_member
from apps.gate.deciding import approve, cancel, release
from apps.gate.models import Click
from apps.gate.stopping import stop
from apps.grants.connections import revoke_connection
from apps.grants.models import Connection
from tests.ai import MAIL
from tests.cast import actor, connect, let_alone, run_jobs
from tests.gate.support import (
    action_of,
    delivered,
    entries,
    left,
    people,
    refused,
    send_on_screen,
    set_company,
    tighten,
)

# What ends, how, and the code that the held action gives.
RIGHTS = {
    "scope": (lambda acme, ai: tighten(acme.developer, ai.id, {"mail:send": False}), "scope_missing"),
    "policy off": (lambda acme, ai: tighten(acme.developer, "mail", {"send.mode": "off"}), "policy_off"),
    "role": (lambda acme, ai: change_member(actor(acme.admin), acme.developer.id, "compliance", []), "forbidden"),
    "product": (lambda acme, ai: change_member(actor(acme.admin), acme.developer.id, "user", ["lead"]), "forbidden"),
    "connection": (lambda acme, ai: revoke_connection(actor(acme.admin), ai.id), "unauthenticated"),
    "member": (lambda acme, ai: remove_member(actor(acme.admin), acme.developer.id), "unauthenticated"),
    "stop": (lambda acme, ai: stop(actor(acme.admin), ai.id), "stopped"),
}
ACCEPTANCES = {
    "policy alone": (lambda acme, ai: tighten(acme.developer, "mail", {"send.mode": "click"}), "acceptance_ended"),
    "connection alone": (lambda acme, ai: tighten(acme.developer, ai.id, {"send.mode": "click"}), "acceptance_ended"),
}


@pytest.fixture
def queued(acme, ai):
    let_alone(acme, ai)
    return ai.send(to=people(2))


@pytest.fixture
def held(acme, ai, queued):
    tighten(acme.admin, "mail", {"send.mode": "click"})
    return queued


@pytest.mark.parametrize("what", RIGHTS | ACCEPTANCES)
def test_unsent_work_holds_as_soon_as_what_stood_behind_it_ends(acme, ai, queued, what):
    end, code = (RIGHTS | ACCEPTANCES)[what]

    end(acme, ai)

    action = action_of(queued)
    assert (action.state, action.code, action.work) == ("held", code, {"held": 2})
    assert action.explanation != code
    assert [entry.action_id for entry in entries(outcome="held")] == [action.id]
    run_jobs()
    assert delivered() == []


@pytest.mark.parametrize("what", RIGHTS)
def test_approved_work_holds_too_and_is_not_released_while_the_right_is_missing(acme, ai, what):
    answer = ai.send()
    approve(actor(acme.admin), answer["action_id"])
    end, code = RIGHTS[what]

    end(acme, ai)
    with refused("forbidden" if code == "unauthenticated" else code):
        release(actor(acme.admin), answer["action_id"])
    run_jobs()

    assert (action_of(answer).state, delivered()) == ("held", [])


@pytest.mark.parametrize("what", ACCEPTANCES)
def test_approved_work_does_not_rest_on_being_allowed_alone(acme, ai, what):
    let_alone(acme, ai)
    approve(actor(acme.admin), ai.send(ask_approval=True)["action_id"])

    ACCEPTANCES[what][0](acme, ai)
    run_jobs()

    assert delivered() == MAIL["to"]


@pytest.mark.parametrize(
    "end",
    [
        pytest.param(lambda acme: Connection.objects.update(expires_at=timezone.now()), id="expiry"),
        pytest.param(lambda acme: set_company(acme, suspended_at=timezone.now()), id="suspension"),
        pytest.param(lambda acme: set_company(acme, products=["lead"]), id="product withdrawn"),
    ],
)
def test_the_worker_holds_work_whose_right_ended_unannounced(acme, queued, end):
    end(acme)
    run_jobs()

    assert (action_of(queued).work, delivered()) == ({"held": 2}, [])


def test_a_persons_own_unsent_work_holds_when_they_leave(acme, ai):
    answer = send_on_screen(acme.user)

    remove_member(actor(acme.admin), acme.user.id)

    assert action_of(answer).state == "held"


def test_tightening_something_else_or_lowering_the_cap_holds_nothing(acme, ai, queued):
    tighten(acme.admin, "mail", {"send.cap": 0, "delete.mode": "off"})
    tighten(acme.admin, "lead", {"send.mode": "off"})
    tighten(acme.admin, ai.id, {"mail:read": False})
    revoke_connection(actor(acme.admin), connect(acme).id)
    run_jobs()

    assert delivered() == people(2)


def test_opening_the_setting_again_restarts_nothing(acme, ai, held):
    let_alone(acme, ai)
    run_jobs()

    assert (ai.state(held), delivered()) == ("held", [])


def test_released_work_leaves_once_and_rests_on_the_admins_click(acme, ai, held):
    release(actor(acme.admin), held["action_id"])
    with refused("conflict"):
        release(actor(acme.admin), held["action_id"])
    run_jobs()

    click = Click.objects.get(pk=action_of(held).click_id)
    assert (click.decision, click.member) == ("release", acme.admin)
    assert (ai.state(held), delivered()) == ("done", people(2))


@pytest.mark.parametrize(
    ("role", "code"), [("developer", "forbidden"), ("compliance", "forbidden"), ("user", "not_found")]
)
def test_only_an_admin_releases(acme, ai, held, role, code):
    with refused(code):
        release(actor(acme.member(role)), held["action_id"])

    assert ai.state(held) == "held"


def test_held_work_keeps_its_units_until_it_is_cancelled(acme, ai, held):
    assert left(ai) == (198, 198)

    cancel(actor(acme.admin), held["action_id"])
    with refused("conflict"):
        release(actor(acme.admin), held["action_id"])
    run_jobs()

    assert (ai.state(held), delivered(), left(ai)) == ("cancelled", [], (200, 200))


@pytest.mark.parametrize("what", ["connection", "member"])
def test_revoking_a_connection_or_removing_its_member_cancels_its_pending_actions(acme, ai, what):
    answer, anothers = ai.send(), connect(acme, acme.user).send()

    RIGHTS[what][0](acme, ai)

    assert (action_of(answer).state, action_of(anothers).state) == ("cancelled", "pending")
    assert [entry.action_id for entry in entries(outcome="cancelled")] == [answer["action_id"]]
    with refused("conflict"):
        approve(actor(acme.admin), answer["action_id"])
