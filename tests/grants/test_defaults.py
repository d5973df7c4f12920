import pytest

from apps.grants.connections import create_with_key
from apps.grants.models import Acceptance, Policy
from apps.grants.vocabulary import scopes_open_to
from tests.ai import Ai
from tests.cast import actor, loosen


@pytest.mark.parametrize(
    ("product", "caps"),
    [
        ("lead", {"spend": 50, "send": 20, "delete": 50}),
        ("media", {"spend": 100, "publish": 5, "delete": 10}),
        ("mail", {"send": 200, "delete": 10}),
    ],
)
def test_every_sensitive_policy_starts_at_click_with_its_first_cap(acme, product, caps):
    expected = {"write.mode": "alone", "write.cap": 5000}
    for effect, cap in caps.items():
        expected |= {f"{effect}.mode": "click", f"{effect}.cap": cap}

    assert Policy.of(product).settings == expected


def test_a_new_connection_has_no_scope_and_runs_nothing_sensitive_alone(acme):
    connection, _, _ = create_with_key(actor(acme.admin), "New", {})

    assert connection.scopes == []
    assert {connection.rule(effect).mode for effect in ("spend", "send", "publish", "delete")} == {"click"}
    assert connection.rule("write") == ("alone", 5000, "", "")


@pytest.mark.parametrize("role", ["admin", "developer", "user"])
def test_whoever_asks_a_new_connection_gets_nothing_sensitive_without_an_acceptance(acme, role):
    member = acme.member(role)
    wanted = dict.fromkeys(scopes_open_to(role, member.open_products), True)
    wanted |= {"send.mode": "alone", "send.cap": 999, "plain_script": True}

    connection, _, _ = create_with_key(actor(member), "Greedy", wanted)

    assert {scope.partition(":")[2] for scope in connection.scopes} == {"read", "write", "tighten"}
    assert (connection.rule("send")[:2], connection.is_plain_script) == (("click", 200), False)
    assert not Acceptance.objects.exists()


def test_a_connection_works_without_a_sensitive_scope_until_it_is_accepted(acme, ai):
    connection, changed, key = create_with_key(actor(acme.user), "New", {"mail:read": True, "mail:send": True})
    new = Ai(connection.id, key)
    assert (new.mcp("mail_list_messages")["status"], new.send()["code"]) == ("done", "scope_missing")

    loosen(acme.admin, changed.requested)

    assert new.send()["status"] == "pending_human_confirmation"
