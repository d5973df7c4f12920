import pytest

from apps.gate.deciding import approve, reject, release
from apps.gate.stopping import resume, stop
from apps.grants.connections import create_with_key, revoke_connection, rotate_key
from apps.grants.models import Stop
from tests.ai import MAIL, Ai
from tests.cast import actor, connect, let_alone, run_jobs
from tests.gate.support import delivered, entries, left, refused, resume_as, send_on_screen, set_company
from tests.second_factor import fresh_code


@pytest.fixture(params=["company", "mail", "connection"])
def target(request, ai):
    return ai.id if request.param == "connection" else request.param


def test_a_stop_refuses_the_next_call_bars_approval_and_holds_work(acme, ai, target):
    let_alone(acme, ai)
    queued, pending = ai.send(), ai.send(subject="Waits", ask_approval=True)

    stop(actor(acme.admin), target)

    assert ai.send(subject="Next")["code"] == ai.rest("mail_list_messages")["code"] == "stopped"
    with refused("stopped"):
        approve(actor(acme.admin), pending["action_id"])
    assert (ai.state(queued), ai.state(pending)) == ("held", "pending")
    run_jobs()
    assert delivered() == []


def test_a_stopped_ai_can_still_tighten(acme, ai, target):
    stop(actor(acme.admin), target)

    assert ai.mcp("guardrails_tighten", target="mail", effect="send", cap=1)["status"] == "done"


def test_people_keep_working_during_a_stop(acme, ai, target):
    pending = ai.send()
    send_on_screen(acme.developer, to=["before@example.com"])

    stop(actor(acme.admin), target)
    send_on_screen(acme.developer, to=["after@example.com"])
    reject(actor(acme.developer), pending["action_id"])
    run_jobs()

    assert delivered() == ["after@example.com", "before@example.com"]


def test_a_stop_reaches_no_further_than_its_target(acme, ai, outsider):
    let_alone(acme, ai)
    ai.send()

    stop(actor(acme.admin), "lead")
    stop(actor(acme.admin), connect(acme).id)
    stop(actor(outsider.admin), "company")
    run_jobs()

    assert ai.send(subject="Next")["status"] == "queued"
    assert ai.mcp("whoami")["result"]["stopped_products"] == ["lead"]
    assert delivered() == MAIL["to"]


@pytest.mark.parametrize("wide", ["company", "mail"])
def test_a_wide_stop_binds_a_connection_made_afterwards(acme, ai, wide):
    stop(actor(acme.admin), wide)

    assert connect(acme).send()["code"] == "stopped"


@pytest.mark.parametrize("role", ["admin", "developer", "compliance"])
def test_admin_developer_and_compliance_stop_anything(acme, role):
    targets = ["company", "media", connect(acme, acme.user).id]

    for target in targets:
        stop(actor(acme.member(role)), target)

    assert [entry.facts["target"] for entry in entries(event="stopped", member=acme.member(role))] == targets


def test_a_user_stops_only_their_own_connections(acme, ai):
    own = connect(acme, acme.user)

    for target, code in [("company", "forbidden"), ("mail", "forbidden"), (ai.id, "not_found")]:
        with refused(code):
            stop(actor(acme.user), target)
    stop(actor(acme.user), own.id)

    assert [row.target for row in Stop.objects.all()] == [own.id]


def test_another_companys_connection_cannot_be_stopped_or_resumed(acme, ai, outsider):
    with refused("not_found"):
        stop(actor(outsider.admin), ai.id)
    stop(actor(acme.admin), ai.id)
    with refused("not_found"):
        resume_as(outsider.admin, ai.id)


@pytest.mark.parametrize("role", ["developer", "user", "compliance"])
def test_only_an_admin_resumes_even_ones_own_stop(acme, role):
    member = acme.member(role)
    own = connect(acme, member)
    stop(actor(member), own.id)

    with refused("forbidden"):
        resume_as(member, own.id)

    assert own.mcp("whoami")["code"] == "stopped"


def test_resuming_needs_a_second_factor(acme):
    stop(actor(acme.admin), "company")
    with refused("second_factor_required"):
        resume(actor(acme.admin), "company", "123456")
    ai = connect(acme)
    with refused("second_factor_wrong"):
        resume(actor(acme.admin), "company", "wrong")
    assert ai.mcp("whoami")["code"] == "stopped"

    resume(actor(acme.admin), "company", fresh_code(acme.admin.user))

    assert ai.mcp("whoami")["status"] == "done"
    assert [entry.facts["second_factor"] for entry in entries(event="resumed")] == ["totp"]


def test_resuming_lets_calls_and_clicks_through_but_held_work_waits_for_its_release(acme, ai, target):
    let_alone(acme, ai)
    held, pending = ai.send(to=["held@example.com"]), ai.send(ask_approval=True)
    stop(actor(acme.admin), target)
    stop(actor(acme.compliance), target)

    resume_as(acme.admin, target)
    approve(actor(acme.developer), pending["action_id"])
    run_jobs()
    assert (delivered(), ai.state(held)) == (MAIL["to"], "held")

    release(actor(acme.admin), held["action_id"])
    run_jobs()
    assert delivered() == [*MAIL["to"], "held@example.com"]


def test_resuming_one_target_leaves_the_others_stopped(acme, ai):
    stop(actor(acme.admin), "company")
    stop(actor(acme.admin), ai.id)

    resume_as(acme.admin, "company")

    assert ai.send()["code"] == "stopped"


def test_rotating_a_key_keeps_the_connection_its_stop_and_its_counters(clock, acme, ai):
    let_alone(acme, ai)
    answer = ai.send()
    stop(actor(acme.admin), ai.id)

    rotated = Ai(ai.id, rotate_key(actor(acme.developer), ai.id))

    assert rotated.send()["code"] == "stopped"
    resume_as(acme.admin, ai.id)
    assert (left(rotated), rotated.state(answer)) == ((199, 199), "held")
    set_company(acme, calls_per_minute=4)
    assert rotated.mcp("whoami")["code"] == "rate_limited"


def test_a_member_whose_connection_someone_else_stopped_cannot_make_a_new_one(acme, ai):
    stop(actor(acme.developer), ai.id)
    create_with_key(actor(acme.developer), "After my own stop", {})

    stop(actor(acme.compliance), ai.id)
    revoke_connection(actor(acme.developer), ai.id)
    with refused("stopped"):
        create_with_key(actor(acme.developer), "Way round", {})

    create_with_key(actor(acme.user), "Someone else's", {})
    resume_as(acme.admin, ai.id)
    create_with_key(actor(acme.developer), "Resumed", {})
