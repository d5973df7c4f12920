from contextlib import nullcontext

import pytest

from apps.accounts.members import change_member
from apps.grants.access import open_requests, visible_connections
from apps.grants.changing import change_settings, decline_request
from apps.grants.connections import create_with_key, revoke_connection
from apps.grants.models import Connection, GrantRequest, Policy
from apps.tenancy.roles import Role
from tests.cast import actor, connect, loosen
from tests.gate.support import refused, tighten

LOOSER = [{"mail:send": True}, {"send.mode": "alone"}, {"send.cap": 201}, {"plain_script": True}]


def settings_of(ai):
    return Connection.objects.get(pk=ai.id).settings


@pytest.mark.parametrize("role", Role.values)
def test_everyone_creates_tightens_and_revokes_their_own_connections(acme, role):
    member = acme.member(role)
    own = connect(acme, member)
    scope = own.mcp("whoami")["result"]["scopes"][0]

    tighten(member, own.id, {scope: False})
    assert scope not in own.mcp("whoami")["result"]["scopes"]
    revoke_connection(actor(member), own.id)
    assert own.mcp("whoami")["code"] == "unauthenticated"


@pytest.mark.parametrize("wanted", [{"mail:read": True}, {"guardrails:tighten": True}, *LOOSER])
def test_compliance_makes_read_only_evidence_keys_and_nothing_else(acme, wanted):
    with refused("forbidden"):
        create_with_key(actor(acme.compliance), "More", {"evidence:read": True} | wanted)
    create_with_key(actor(acme.compliance), "Evidence", {"evidence:read": True})

    assert [connection.scopes for connection in Connection.objects.all()] == [["evidence:read"]]


def test_a_connection_gets_no_scope_beyond_its_members_rights_even_from_an_admin(acme):
    change_member(actor(acme.admin), acme.user.id, "user", ["mail"])
    users = connect(acme, acme.user, [])

    for scope in ("lead:read", "lead:send", "evidence:read"):
        with refused("forbidden"):
            loosen(acme.admin, {users.id: {scope: True}})


@pytest.mark.parametrize("wanted", LOOSER)
@pytest.mark.parametrize("role", ["developer", "user"])
def test_developer_and_user_ask_an_admin_to_loosen_their_connection(acme, role, wanted):
    own = connect(acme, acme.member(role), [])
    before = settings_of(own)

    changed = change_settings(actor(acme.member(role)), {own.id: wanted})
    assert (changed.requested, changed.to_accept, settings_of(own)) == ({own.id: wanted}, {}, before)
    assert open_requests().get().settings == wanted

    loosen(acme.admin, {own.id: wanted})
    assert (settings_of(own), GrantRequest.objects.get().state) == (before | wanted, "granted")


def test_requests_add_up_and_stay_open_until_all_is_granted_or_its_connection_ends(acme):
    own = connect(acme, acme.user, [])
    change_settings(actor(acme.user), {own.id: {"mail:delete": True}})
    change_settings(actor(acme.user), {own.id: {"mail:send": True, "send.cap": 500}})

    loosen(acme.admin, {own.id: {"mail:send": True, "send.cap": 300}})

    assert open_requests().get().settings == {"mail:delete": True, "mail:send": True, "send.cap": 500}
    revoke_connection(actor(acme.user), own.id)
    assert not open_requests().exists()


def test_only_an_admin_declines_a_request(acme):
    own = connect(acme, scopes=[])
    change_settings(actor(acme.developer), {own.id: {"mail:send": True}})
    request_id = open_requests().get().id

    for member in (acme.developer, acme.user, acme.compliance):
        with refused("forbidden"):
            decline_request(actor(member), request_id)
    decline_request(actor(acme.admin), request_id)

    assert (GrantRequest.objects.get().state, own.send()["code"]) == ("declined", "scope_missing")


def test_a_developer_cannot_ask_for_more_on_someone_elses_connection(acme):
    with refused("forbidden"):
        change_settings(actor(acme.developer), {connect(acme, acme.user).id: {"send.cap": 201}})


@pytest.mark.parametrize("role", ["admin", "developer"])
def test_admin_and_developer_tighten_and_revoke_anyones_connection(acme, role):
    users = connect(acme, acme.user)

    tighten(acme.member(role), users.id, {"send.cap": 1})
    revoke_connection(actor(acme.member(role)), users.id)

    assert (settings_of(users)["send.cap"], users.mcp("whoami")["code"]) == (1, "unauthenticated")


def test_nobody_else_tightens_or_revokes_anothers_connection(acme, ai, outsider):
    for member, code in [(acme.user, "not_found"), (acme.compliance, "forbidden"), (outsider.admin, "not_found")]:
        with refused(code):
            tighten(member, ai.id, {"send.cap": 1})
        with refused(code):
            revoke_connection(actor(member), ai.id)


@pytest.mark.parametrize("wanted", [{"delete.mode": "alone"}, {"delete.cap": 51}])
@pytest.mark.parametrize("role", ["developer", "user", "compliance"])
def test_only_an_admin_loosens_a_policy_or_raises_a_cap(acme, role, wanted):
    with refused("forbidden"):
        change_settings(actor(acme.member(role)), {"mail": wanted})


@pytest.mark.parametrize(
    ("role", "products"),
    [("admin", ["lead", "media", "mail"]), ("developer", ["lead", "mail"]), ("user", []), ("compliance", [])],
)
def test_an_admin_tightens_every_policy_and_a_developer_those_of_lead_and_mail(acme, role, products):
    for product in ("lead", "media", "mail"):
        with nullcontext() if product in products else refused("forbidden"):
            tighten(acme.member(role), product, {"delete.mode": "off", "delete.cap": 1})

    assert [name for name, policy in Policy.by_product().items() if policy.rule("delete")[:2] == ("off", 1)] == products


def test_a_user_sees_their_own_connections_and_the_other_roles_see_all(acme, ai):
    users = connect(acme, acme.user)

    seen = {role: {connection.id for connection in visible_connections(acme.member(role))} for role in Role.values}

    assert seen == dict.fromkeys(Role.values, frozenset({ai.id, users.id})) | {"user": {users.id}}
