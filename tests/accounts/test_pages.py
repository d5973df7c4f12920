import pytest
from django.test.signals import template_rendered
from django.urls import reverse
from django.utils import timezone
from django_scopes import ScopeError

from apps.accounts.members import add_member, remove_member
from apps.accounts.models import Invitation
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company
from apps.tenancy.scoping import current_company_id
from tests.cast import actor, signed_in


@pytest.fixture
def in_both(acme, outsider):
    add_member(Actor(outsider.company.id), acme.admin.user, "admin")
    return signed_in(acme.admin)


def company_shown(client, **query):
    return client.get("/team/", query).wsgi_request.member.company


def suspend(company):
    Company.objects.filter(pk=company.pk).update(suspended_at=timezone.now())


def test_a_page_sends_a_visitor_to_sign_in_and_back(db, client):
    assert client.get("/team/?company=x").url == "/accounts/login/?next=/team/%3Fcompany%3Dx"


def test_a_post_after_the_session_expired_leads_back_to_the_page_of_its_form(db, client):
    response = client.post("/team/members/x/remove/", headers={"Referer": "http://testserver/team/members/x/"})
    assert response.url == "/accounts/login/?next=/team/members/x/"


def test_the_company_is_the_one_asked_for_else_the_remembered_one_else_the_first(in_both, acme, outsider):
    assert company_shown(in_both) == acme.company
    assert company_shown(in_both, company=outsider.company.id) == outsider.company
    assert company_shown(in_both) == outsider.company
    in_both.post(reverse("switch-company"), {"company": acme.company.id})
    assert company_shown(in_both) == acme.company


def test_a_form_left_in_another_tab_acts_on_its_own_company(in_both, acme, outsider):
    assert f'name="company" value="{acme.company.id}"' in in_both.get(reverse("invite")).text
    in_both.post(reverse("switch-company"), {"company": outsider.company.id})
    in_both.post(reverse("invite"), {"company": acme.company.id, "email": "new@acme.example", "role": "user"})
    assert Invitation.objects.get().company == acme.company


def test_another_company_is_not_found(acme, outsider):
    client = signed_in(acme.admin)
    assert client.get("/team/", {"company": outsider.company.id}).status_code == 404
    assert client.post(reverse("switch-company"), {"company": outsider.company.id}).status_code == 404
    assert company_shown(client) == acme.company


def test_a_removed_member_is_out_at_once_and_keeps_their_own_pages(acme):
    client = signed_in(acme.developer)
    assert company_shown(client) == acme.company
    remove_member(actor(acme.admin), acme.developer.id)
    response = client.get("/team/")
    assert response.status_code == 403
    assert "not a member of any company" in response.text
    assert client.get(reverse("profile")).status_code == 200


def test_a_suspended_company_says_so_and_offers_the_others(in_both, acme, outsider):
    company_shown(in_both)
    suspend(acme.company)
    response = in_both.get("/team/")
    assert response.status_code == 403
    assert "Acme is suspended" in response.text
    assert outsider.company.id in response.text
    in_both.post(reverse("switch-company"), {"company": outsider.company.id})
    assert company_shown(in_both) == outsider.company


def test_a_page_is_drawn_in_its_companys_scope_and_time_zone_and_leaves_neither_behind(outsider):
    Company.objects.update(time_zone="Pacific/Auckland")
    seen = set()

    def note(**_):
        seen.add((current_company_id(), timezone.get_current_timezone_name()))

    template_rendered.connect(note)
    try:
        signed_in(outsider.admin).get(reverse("account_change_password"))
    finally:
        template_rendered.disconnect(note)
    assert seen == {(outsider.company.id, "Pacific/Auckland")}
    assert timezone.get_current_timezone_name() == "UTC"
    with pytest.raises(ScopeError):
        current_company_id()


def test_the_users_language_wins_over_the_browsers(acme):
    client = signed_in(acme.admin)

    def language(path="/team/"):
        return client.get(path, headers={"Accept-Language": "fr"})["Content-Language"]

    assert language() == "fr"
    client.post(reverse("set_language"), {"language": "en"})
    client = signed_in(acme.admin)
    assert language() == language(reverse("account_logout")) == "en"
    client.post(reverse("profile"), {"name": "Admin", "language": ""})
    assert language() == "fr"


def test_a_visitor_can_choose_a_language(db, client):
    client.post(reverse("set_language"), {"language": "fr"})
    assert client.get("/accounts/login/")["Content-Language"] == "fr"


def test_pages_are_never_stored(acme):
    assert "no-store" in signed_in(acme.admin).get("/team/")["Cache-Control"]


@pytest.mark.parametrize(
    "address",
    ["/team/?x=%00", "/team/?%00", "/team/?company=%00", "/team/members/%00/", "/%00", "/static/%00"],
)
def test_a_nul_byte_in_an_address_is_not_found(acme, address):
    assert signed_in(acme.admin).get(address).status_code == 404


def test_a_nul_byte_breaks_no_public_page(acme, client):
    assert client.post("/accounts/login/?next=/%00", {"login": "a\0@acme.example", "password": "\0"}).status_code == 200
    assert client.post(reverse("set_language"), {"language": "\0", "next": "/\0"}).status_code == 302
