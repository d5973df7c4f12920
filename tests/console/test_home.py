import pytest

from apps.gate.stopping import stop
from apps.grants.connections import revoke_connection
from tests.cast import actor, connect, let_alone
from tests.console.daily import click, queries, see

STEPS = "Get to your first approved action"


@pytest.mark.parametrize(
    ("role", "told"),
    [("admin", STEPS), ("developer", "Ask an Admin"), ("user", "Ask an Admin"), ("compliance", "Nothing is waiting")],
)
def test_a_new_company_is_never_blank(acme, role, told):
    assert told in see(acme.member(role), "home").text


def test_the_first_steps_are_ticked_off_and_leave_with_the_first_decision(acme, ai):
    assert see(acme.admin, "home").text.count('class="done"') == 2
    asked = ai.send()["action_id"]
    assert see(acme.admin, "home").text.count('class="done"') == 3
    click(acme.admin, asked, "approve")
    assert STEPS not in see(acme.admin, "home").text


def test_each_member_sees_only_what_concerns_them(acme, ai, outsider):
    asked = ai.send()["action_id"]
    for member in (acme.admin, acme.developer, acme.compliance, acme.user, outsider.admin):
        home, sees = see(member, "home").text, member not in (acme.user, outsider.admin)
        assert (asked in home, "Assistant" in home) == (sees, sees)


def test_a_connection_is_described_by_what_both_levels_allow_now(acme, ai):
    alone = "up to 7 mails a day"
    assert alone not in see(acme.admin, "home").text
    let_alone(acme, ai, cap=7)
    assert alone in see(acme.admin, "home").text
    stop(actor(acme.admin), "mail")
    assert alone not in see(acme.admin, "home").text
    revoke_connection(actor(acme.admin), ai.id)
    assert see(acme.admin, "home").context["connections"] == []


def test_more_connections_and_requests_cost_no_more_queries(acme, ai):
    ai.send()
    before = queries(acme.admin, "home")
    for member in (acme.user, acme.admin):
        connect(acme, member).send()
    assert queries(acme.admin, "home") == before
