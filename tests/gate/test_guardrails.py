"""What a connection may and may not do to the guardrails."""

import pytest

from apps.accounts.members import change_member, remove_member
from apps.gate import deciding, stopping
from apps.grants import connections
from apps.grants.accepting import Consent, accept
from apps.grants.changing import change_settings, decline_request
from apps.grants.models import Connection, GrantRequest, Policy, Stop
from apps.grants.warnings import warning_for
from tests.cast import actor, connect, let_alone
from tests.gate.support import as_connection, refused
from tests.second_factor import fresh_code


def tighten_by(ai, target, effect="send", **settings):
    return ai.mcp("guardrails_tighten", target=target, effect=effect, **settings)


@pytest.mark.parametrize("product", ["lead", "mail"])
def test_a_connection_tightens_a_lead_or_mail_policy(ai, product):
    answer = tighten_by(ai, product, mode="off", cap=3)

    assert {(change["name"], change["after"]) for change in answer["result"]["changes"]} == {
        ("send.cap", 3),
        ("send.mode", "off"),
    }
    assert Policy.of(product).rule("send")[:2] == ("off", 3)


def test_tightening_by_a_connection_holds_the_work_behind_it(acme, ai):
    let_alone(acme, ai)
    queued = ai.send()

    tighten_by(ai, "connection", mode="click")

    assert ai.state(queued) == "held"


def test_tightening_and_stopping_need_their_scope(acme):
    ai = connect(acme, acme.admin, ["mail:read"])

    assert tighten_by(ai, "connection", cap=1)["code"] == ai.mcp("guardrails_stop")["code"] == "scope_missing"


def test_a_users_connection_tightens_and_stops_itself_only(acme):
    ai = connect(acme, acme.user)

    assert tighten_by(ai, "mail", cap=1)["code"] == "forbidden"
    assert {ai.mcp("guardrails_stop", target=target)["code"] for target in ("company", "mail")} == {"forbidden"}
    assert tighten_by(ai, "connection", cap=1)["status"] == ai.mcp("guardrails_stop")["status"] == "done"
    assert (Connection.objects.get().rule("send").cap, Stop.objects.get().target) == (1, ai.id)


@pytest.mark.parametrize("target", ["company", "mail"])
def test_a_developers_connection_stops_every_ai(acme, ai, target):
    other = connect(acme, acme.user)

    ai.mcp("guardrails_stop", target=target)

    assert other.send()["code"] == "stopped"


def test_medias_settings_never_change_by_api(acme):
    assert tighten_by(connect(acme, acme.admin), "media", "publish", cap=1)["code"] == "forbidden"
    assert Policy.of("media").rule("publish").cap == 5


@pytest.mark.parametrize("target", ["connection", "mail"])
@pytest.mark.parametrize("settings", [{"cap": 201}, {"mode": "alone"}, {"mode": "alone", "cap": 1}])
def test_not_even_an_admins_connection_loosens_or_asks_to(acme, target, settings):
    ai = connect(acme, acme.admin)

    assert tighten_by(ai, target, **settings)["code"] == "forbidden"

    assert Policy.of("mail").rule("send")[:2] == Connection.objects.get().rule("send")[:2] == ("click", 200)
    assert not GrantRequest.objects.exists()


def test_not_even_an_admins_connection_accepts_decides_resumes_or_manages(acme, ai):
    admins = connect(acme, acme.admin)
    caller, action_id = as_connection(acme.admin, admins), admins.send()["action_id"]
    wanted = {"mail": {"send.mode": "alone"}}
    consent = Consent(warning_for(acme.admin, wanted).seal, True, "Admin", fresh_code(acme.admin.user))
    change_settings(actor(acme.developer), {ai.id: {"send.cap": 300}})
    stopping.stop(actor(acme.admin), "lead")

    for change, *arguments in [
        (accept, wanted, consent),
        (decline_request, GrantRequest.objects.get(state="open").id),
        (deciding.approve, action_id),
        (deciding.reject, action_id),
        (deciding.release, action_id),
        (deciding.cancel, action_id),
        (stopping.resume, "lead", consent.code),
        (change_member, acme.user.id, "admin", []),
        (remove_member, acme.user.id),
        (connections.create_with_key, "Child", {}),
        (connections.rotate_key, admins.id),
        (connections.revoke_connection, ai.id),
    ]:
        with refused("forbidden"):
            change(caller, *arguments)
