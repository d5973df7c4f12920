import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.accounts import invitations
from apps.accounts.members import add_member, change_member, remove_member
from apps.core.refusal import Code
from apps.journal.events import Event
from apps.tenancy.actor import Actor, rights_changed
from apps.tenancy.models import Member, User
from tests.accounts.support import entries, outcome
from tests.cast import actor, signed_in


@pytest.mark.parametrize(("role", "status"), [("admin", 200), ("developer", 200), ("compliance", 200), ("user", 403)])
def test_every_role_but_user_reads_the_team_and_only_an_admin_is_offered_changes(acme, role, status):
    client = signed_in(acme.member(role))
    team, member = client.get("/team/"), client.get(reverse("member", args=[acme.user.id]))
    assert team.status_code == member.status_code == status
    assert (reverse("invite") in team.text) == (role == "admin")
    assert (reverse("remove-member", args=[acme.user.id]) in member.text) == (role == "admin")


@pytest.mark.parametrize("role", ["developer", "user", "compliance"])
def test_only_an_admin_manages_members(acme, role):
    them = actor(acme.member(role))
    invitation, _link = invitations.invite(actor(acme.admin), "new@acme.example", "user", [])
    assert outcome(change_member, them, acme.user.id, "admin", []) == Code.FORBIDDEN
    assert outcome(remove_member, them, acme.user.id) == Code.FORBIDDEN
    assert outcome(invitations.invite, them, "other@acme.example", "user", []) == Code.FORBIDDEN
    assert outcome(invitations.withdraw, them, invitation.id) == Code.FORBIDDEN


def test_another_companys_member_is_not_found(acme, outsider):
    client = signed_in(acme.admin)
    assert client.get(reverse("member", args=[outsider.user.id])).status_code == 404
    assert client.post(reverse("remove-member", args=[outsider.user.id])).status_code == 404


def test_a_change_is_journaled_and_its_history_names_the_admin(acme):
    client, url = signed_in(acme.admin), reverse("member", args=[acme.user.id])
    for _twice in range(2):
        client.post(url, {"role": "developer", "products": ["mail"]})
    [entry] = entries(acme.company, Event.MEMBER_CHANGED)
    assert entry.facts["before"]["role"] == "user"
    assert entry.facts["after"] == {"role": "developer", "products": ["mail"]}
    assert [version.history_user for version in client.get(url).context["versions"]] == [acme.admin.user, None]


def test_changing_or_removing_a_member_announces_that_rights_changed(acme, monkeypatch):
    heard = []
    monkeypatch.setattr(rights_changed, "_functions", [heard.append])
    change_member(actor(acme.admin), acme.user.id, "user", [])
    remove_member(actor(acme.admin), acme.user.id)
    assert heard == [actor(acme.admin)] * 2
    assert Member.objects.get(pk=acme.user.id).removed_at


def test_the_last_admin_can_neither_step_down_nor_leave(acme):
    admin = actor(acme.admin)
    assert outcome(change_member, admin, acme.admin.id, "user", []) == Code.CONFLICT
    assert outcome(remove_member, admin, acme.admin.id) == Code.CONFLICT
    assert Member.objects.get(role="admin", removed_at=None) == acme.admin
    change_member(admin, acme.user.id, "admin", [])
    assert remove_member(admin, acme.admin.id).removed_at


@pytest.mark.parametrize(("role", "products"), [("owner", []), ("user", ["crm"])])
def test_an_unknown_role_or_product_is_refused(acme, role, products):
    assert outcome(change_member, actor(acme.admin), acme.user.id, role, products) == Code.INVALID_ARGUMENTS


def test_the_team_page_makes_as_many_queries_for_a_large_team(acme):
    client = signed_in(acme.admin)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get("/team/")
        return len(captured)

    queries()
    few = queries()
    for number in range(10):
        add_member(Actor(acme.company.id), User.objects.create_user(f"member{number}@acme.example"), "user")
        invitations.invite(actor(acme.admin), f"invited{number}@acme.example", "user", [])
    assert queries() == few
