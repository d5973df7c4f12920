import pytest
from django.core import mail
from django.urls import reverse

from apps.tenancy.models import User
from tests.accounts.support import NEW_PASSWORD, is_signed_in, link_in
from tests.cast import PASSWORD, signed_in
from tests.second_factor import enrol, fresh_code

EMAIL = "admin@acme.example"


def sign_in(client, email=EMAIL, password=PASSWORD, **extra):
    return client.post("/accounts/login/?next=/team/", {"login": email, "password": password}, **extra)


def test_a_password_signs_in_a_user_who_has_no_second_factor(acme, client):
    assert sign_in(client, EMAIL.upper()).url == "/team/"
    assert is_signed_in(client)


def test_an_enrolled_user_has_no_session_until_the_code(acme, client):
    enrol(acme.admin.user)
    code_page = sign_in(client).url
    assert 'autocomplete="one-time-code"' in client.get(code_page).text
    assert client.post(code_page, {"code": "wrong"}).status_code == 200
    assert client.get("/team/").url.startswith("/accounts/login/")
    assert client.post(code_page, {"code": fresh_code(acme.admin.user)}).url == "/team/"
    assert is_signed_in(client)


def test_a_code_alone_signs_nobody_in(acme, client):
    enrol(acme.admin.user)
    client.post(reverse("sign-in-code"), {"code": fresh_code(acme.admin.user)})
    assert not is_signed_in(client)


def test_a_deactivated_user_is_told_so(acme, client):
    User.objects.update(is_active=False)
    assert "deactivated" in sign_in(client, follow=True).text
    assert not is_signed_in(client)


def test_wrong_passwords_are_limited_by_address_whatever_header_the_client_writes(acme, client):
    for attempt in range(10):
        sign_in(client, f"guess{attempt}@acme.example", headers={"X-Forwarded-For": f"198.51.100.{attempt}"})
    sign_in(client)
    assert not is_signed_in(client)
    sign_in(client, REMOTE_ADDR="203.0.113.9")
    assert is_signed_in(client)


@pytest.mark.parametrize("path", ["signup/", "email/", "login/code/confirm/", "password/reset/key/1-%00/"])
def test_there_is_no_sign_up_and_no_address_management(acme, path):
    assert signed_in(acme.admin).get(f"/accounts/{path}").status_code == 404


def test_a_password_reset_uses_the_public_address_works_once_and_still_needs_the_code(acme, client, settings):
    enrol(acme.admin.user)
    client.post(reverse("account_reset_password"), {"email": EMAIL}, headers={"Host": "localhost"})
    link = link_in(mail.outbox[0].body)
    assert link.startswith(settings.PUBLIC_URL)
    page = client.get(link).url
    assert client.post(page, {"password1": "short", "password2": "short"}).context["form"].errors
    assert client.post(page, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}, follow=True).redirect_chain
    assert not is_signed_in(client)
    assert client.get(link).context["token_fail"]
    assert sign_in(client, password=NEW_PASSWORD).url == reverse("sign-in-code")


def test_the_reset_page_does_not_tell_who_has_an_account(acme, client):
    known, unknown = (
        client.post(reverse("account_reset_password"), {"email": email}, follow=True)
        for email in (EMAIL, "nobody@acme.example")
    )
    assert known.redirect_chain == unknown.redirect_chain
    assert "/key/" not in mail.outbox[1].body


@pytest.mark.parametrize("email", [EMAIL, "nobody@acme.example"])
def test_a_reset_mail_that_cannot_leave_is_reported(acme, client, dead_mail_server, email):
    response = client.post(reverse("account_reset_password"), {"email": email})
    assert response.status_code == 503
    assert "could not be sent" in response.text


def test_reset_mails_to_one_address_are_limited(acme, client):
    for _ in range(6):
        response = client.post(reverse("account_reset_password"), {"email": EMAIL})
    assert (response.status_code, len(mail.outbox)) == (429, 5)
    assert "Too many attempts" in response.text


def test_changing_the_password_ends_the_other_sessions(acme):
    here, there = signed_in(acme.admin), signed_in(acme.admin)
    fields = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    assert here.post(reverse("account_change_password"), fields).url == reverse("profile")
    assert here.get("/team/").status_code == 200
    assert there.get("/team/").status_code == 302


def test_only_a_post_signs_out(acme):
    client = signed_in(acme.admin)
    assert client.get(reverse("account_logout")).status_code == 200
    assert is_signed_in(client)
    client.post(reverse("account_logout"))
    assert not is_signed_in(client)
