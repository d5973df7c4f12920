from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import include, path, reverse
from django.utils import timezone

from apps.accounts.first_run import set_up_link
from apps.accounts.members import add_member
from apps.accounts.memberships import memberships_of
from apps.accounts.sample_sign_in import sign_in_link
from apps.core.refusal import Code
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company, User
from tests.accounts.support import NEW_PASSWORD, is_signed_in, outcome
from tests.second_factor import enrol

urlpatterns = [path("", include("apps.accounts.urls")), path("approvals/", lambda _: HttpResponse(), name="approvals")]

SET_UP = {
    "name": "First Operator",
    "email": "operator@atelier.example",
    "password": NEW_PASSWORD,
    "company_name": "Atelier",
    "time_zone": "Europe/Brussels",
    "language": "fr",
}


@pytest.fixture
def sample(acme):
    Company.objects.filter(pk=acme.company.id).update(is_sample=True)
    return acme


def test_the_set_up_link_creates_the_operator_and_their_company_once(db, client):
    earlier, link = set_up_link(), set_up_link()
    assert client.get(earlier).status_code == 404
    assert client.get(link).status_code == 200
    assert client.post(link, SET_UP).url.startswith(reverse("second-factor"))
    [member] = memberships_of(User.objects.get(is_operator=True))
    assert (member.role, member.company.time_zone) == ("admin", "Europe/Brussels")
    assert is_signed_in(client)
    assert Client().post(link, SET_UP | {"email": "second@atelier.example"}).status_code == 404
    assert set_up_link() is None


@pytest.mark.parametrize("wrong", [{"email": "admin@acme.example"}, {"company_name": "A\x07"}, {"password": "short"}])
def test_a_refused_set_up_leaves_nothing_and_can_be_corrected(acme, client, wrong):
    link = set_up_link()
    assert list(client.post(link, SET_UP | wrong).context["form"].errors) == list(wrong)
    assert (User.objects.count(), Company.objects.count()) == (4, 1)
    assert client.post(link, SET_UP).status_code == 302


def test_a_sample_link_signs_in_once_by_its_button_without_a_code(sample, client):
    enrol(sample.admin.user)
    link = sign_in_link(sample.admin, "/team/")
    assert client.get(link).status_code == 200
    assert not is_signed_in(client)
    assert client.post(link).url == "/team/"
    assert is_signed_in(client)
    assert Client().post(link).status_code == 404


@pytest.mark.urls(__name__)
def test_a_sample_link_leads_to_the_approvals_and_to_no_other_site(sample, client):
    assert client.post(sign_in_link(sample.admin, "//elsewhere.example/")).url == reverse("approvals")


def test_a_sample_link_lasts_a_day(sample, client, time_machine):
    link = sign_in_link(sample.admin)
    time_machine.move_to(timezone.now() + timedelta(days=1))
    assert client.post(link).status_code == 404


def test_only_a_sample_companys_admin_gets_a_link(sample, outsider):
    assert outcome(sign_in_link, outsider.admin) == Code.FORBIDDEN
    assert outcome(sign_in_link, sample.developer) == Code.FORBIDDEN


def test_a_sample_link_dies_when_its_user_joins_a_real_company(sample, outsider, client):
    link = sign_in_link(sample.admin)
    add_member(Actor(outsider.company.id), sample.admin.user, "user")
    assert client.post(link).status_code == 403


def test_a_link_serves_only_its_own_purpose(sample, client):
    assert client.post(sign_in_link(sample.admin).replace("/sample/", "/set-up/"), SET_UP).status_code == 404
