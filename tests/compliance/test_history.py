from datetime import timedelta

from apps.accounts.members import change_member, remove_member
from tests.cast import actor, connect, let_alone
from tests.console.daily import queries, see
from tests.gate.support import clock, tighten

__all__ = ["clock"]


def test_policies_connections_and_roles_show_as_they_stood(clock, acme, ai):
    def stood(at):
        shown = see(acme.compliance, "history", at=f"2027-01-12T{at}").context
        (mail,) = (policy for policy in shown["policies"] if policy["product"] == "Mail")
        roles = {version.id: version.role for version, _products in shown["members"]}
        return mail["rules"][1]["words"], len(shown["connections"]), roles.get(acme.developer.id)

    clock.shift(timedelta(hours=1))
    let_alone(acme, ai, cap=300)
    clock.shift(timedelta(hours=1))
    tighten(acme.admin, "mail", {"send.mode": "off"})
    change_member(actor(acme.admin), acme.developer.id, "user", ["mail"])
    clock.shift(timedelta(hours=1))
    remove_member(actor(acme.admin), acme.developer.id)

    assert stood("12:59:59") == ("waits for a person's click each time", 1, "developer")
    assert stood("13:00") == ("without anyone's click, up to 300 mails a day", 1, "developer")
    assert stood("14:30") == ("always refused", 1, "user")
    assert stood("15:00") == ("always refused", 0, None)


def test_only_admins_and_compliance_read_the_past_and_only_their_own(acme, ai, outsider):
    assert [see(member, "history").status_code for member in (acme.developer, acme.user)] == [403, 403]
    assert "acme developer" in see(acme.admin, "history").text
    assert "acme" not in see(outsider.admin, "history").text


def test_an_odd_time_gets_a_sentence(acme):
    assert "did not exist yet" in see(acme.admin, "history", at="0001-01-01T00:00").text
    assert see(acme.admin, "history", at="9999-12-31T23:59").context["members"]
    for at in ("soon", "2026-03-29T02:30"):
        assert see(acme.admin, "history", at=at).context["form"].errors


def test_more_connections_and_versions_cost_no_more_queries(acme, ai):
    few = queries(acme.compliance, "history")
    for member in (acme.user, acme.admin):
        let_alone(acme, connect(acme, member))
    assert queries(acme.compliance, "history") == few
