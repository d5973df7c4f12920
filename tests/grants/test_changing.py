import pytest

from apps.grants.changing import change_settings
from apps.grants.models import Acceptance, Connection, Policy
from tests.cast import actor, loosen
from tests.gate.support import refused, tighten


def test_tightening_is_immediate_and_needs_no_warning_or_second_factor(acme):
    changed = tighten(acme.admin, "mail", {"send.mode": "off", "send.cap": 3})

    assert (changed.to_accept, Policy.of("mail").rule("send")[:2]) == ({}, ("off", 3))
    assert not Acceptance.objects.exists()


@pytest.mark.parametrize(
    ("name", "before", "after"), [("send.mode", "off", "click"), ("send.mode", "click", "alone"), ("send.cap", 3, 4)]
)
def test_any_loosening_by_an_admin_waits_for_its_warning(acme, name, before, after):
    tighten(acme.admin, "mail", {name: before})

    changed = change_settings(actor(acme.admin), {"mail": {name: after}})
    assert (changed.to_accept, Policy.of("mail").settings[name]) == ({"mail": {name: after}}, before)

    loosen(acme.admin, changed.to_accept)
    assert Policy.of("mail").settings[name] == after


def test_of_an_admins_mixed_change_the_tighter_part_applies_at_once(acme):
    changed = change_settings(actor(acme.admin), {"mail": {"send.mode": "alone", "send.cap": 3}})

    assert (changed.to_accept, Policy.of("mail").rule("send")[:2]) == ({"mail": {"send.mode": "alone"}}, ("click", 3))


def test_a_developer_lowers_a_cap_and_cannot_put_it_back(acme):
    tighten(acme.developer, "mail", {"send.cap": 3})

    with refused("forbidden"):
        change_settings(actor(acme.developer), {"mail": {"send.cap": 200, "delete.cap": 1}})

    assert (Policy.of("mail").rule("send").cap, Policy.of("mail").rule("delete").cap) == (3, 10)


def test_a_scope_that_was_taken_away_needs_a_new_acceptance(acme, ai):
    tighten(acme.admin, ai.id, {"mail:send": False})

    changed = change_settings(actor(acme.admin), {ai.id: {"mail:send": True}})

    assert (changed.to_accept, ai.send()["code"]) == ({ai.id: {"mail:send": True}}, "scope_missing")
    assert "mail:send" not in Connection.objects.get().acceptances


@pytest.mark.parametrize(("cap", "meanwhile"), [(10, 10), (40, 30)], ids=["down", "up"])
def test_an_admins_change_of_leads_send_cap_renews_the_acceptance_and_a_lower_one_does_not_wait(acme, cap, meanwhile):
    first = loosen(acme.admin, {"lead": {"send.cap": 30}})

    changed = change_settings(actor(acme.admin), {"lead": {"send.cap": cap}})
    assert Policy.of("lead").rule("send").cap == meanwhile
    renewed = loosen(acme.admin, changed.to_accept)

    rule = Policy.of("lead").rule("send")
    assert (rule.cap, rule.cap_acceptance) == (cap, renewed.id)
    assert renewed.id != first.id
    assert f"{cap} mails" in renewed.text


@pytest.mark.parametrize(
    ("role", "product", "name"),
    [("developer", "lead", "send.cap"), ("admin", "lead", "delete.cap"), ("admin", "mail", "send.cap")],
)
def test_no_other_lowering_asks_for_a_renewal(acme, role, product, name):
    changed = tighten(acme.member(role), product, {name: 1})

    assert (changed.to_accept, changed.requested, Policy.of(product).settings[name]) == ({}, {}, 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"send.cap": -1},
        {"send.cap": 10**12},
        {"send.cap": "5"},
        {"send.cap": True},
        {"send.mode": "never"},
        {"publish.cap": 1},
        {"mail:send": False},
    ],
)
def test_a_setting_that_makes_no_sense_is_refused_with_all_the_rest(acme, settings):
    with refused("invalid_arguments"):
        tighten(acme.admin, "mail", {"delete.cap": 1} | settings)

    assert not Policy.objects.exists()


def test_history_keeps_each_value_and_who_set_it_whatever_the_door(acme, ai):
    loosen(acme.admin, {"mail": {"send.cap": 300}})
    ai.mcp("guardrails_tighten", target="mail", effect="send", cap=7)

    history = [(row.settings["send.cap"], row.history_user) for row in Policy.history.order_by("history_id")]

    assert history == [(300, acme.admin.user), (7, acme.developer.user)]
