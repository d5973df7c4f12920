from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import reverse

from apps.console.views.warnings import warning_url
from apps.grants.changing import change_settings
from apps.grants.models import Acceptance, Policy
from tests.cast import actor, connect, signed_in
from tests.second_factor import enrol, fresh_code

ALONE = {"mail": {"send.mode": "alone"}}


def filled(page, **changes):
    """What a browser sends for the page's form, with `changes` typed in. False unticks a box."""
    form = page.context["form"]
    values = {field.name: field.value() for field in form} | changes
    return {name: value for name, value in values.items() if value is not None and value is not False}


def consent(client, url, member, **changes):
    return filled(client.get(url), ticked="on", typed_name="The Admin", code=fresh_code(member.user)) | changes


@pytest.fixture
def admin(acme):
    enrol(acme.admin.user)
    return signed_in(acme.admin)


def test_the_page_shows_the_very_text_that_is_stored(acme, admin):
    url = warning_url(ALONE, "/settings/mail/")
    shown = unescape(admin.get(url).text)
    assert not Acceptance.objects.exists()
    assert admin.post(url, consent(admin, url, acme.admin)).url == "/settings/mail/"
    acceptance = Acceptance.objects.get()
    places = [shown.rindex(f">{line.removeprefix('- ')}<") for line in acceptance.text.splitlines() if line]
    assert places == sorted(places)
    assert (acceptance.typed_name, Policy.of("mail").rule("send").mode) == ("The Admin", "alone")


@pytest.mark.parametrize("fault", [{"ticked": ""}, {"typed_name": " "}, {"typed_name": "a\0"}, {"code": "nope"}])
def test_nothing_is_accepted_without_the_tick_the_name_and_the_code(acme, admin, fault):
    url = warning_url(ALONE)
    answer = admin.post(url, consent(admin, url, acme.admin, **fault))
    assert list(answer.context["form"].errors) == list(fault)
    assert not Acceptance.objects.exists()


def test_a_stale_warning_is_shown_anew_and_unticked(acme, admin):
    url = warning_url(ALONE)
    sent = consent(admin, url, acme.admin)
    change_settings(actor(acme.developer), {"mail": {"send.cap": 7}})
    answer = admin.post(url, sent)
    assert "Nothing was accepted" in answer.text
    assert "7 mails" in answer.text
    assert " checked" not in answer.text
    assert not Acceptance.objects.exists()
    assert admin.post(url, filled(answer, ticked="on", code=sent["code"])).status_code == 302
    assert Acceptance.objects.count() == 1


@pytest.mark.parametrize("wanted", [ALONE, {"lead": {"send.cap": 30}}, {"lead": {"send.cap": 5}}])
def test_a_double_submit_says_that_it_is_already_in_force(acme, admin, wanted):
    url = warning_url(change_settings(actor(acme.admin), wanted).to_accept)
    sent = consent(admin, url, acme.admin)
    admin.post(url, sent)
    assert "already in force" in admin.post(url, sent, follow=True).text
    assert Acceptance.objects.count() == 1


def test_an_admin_without_a_second_factor_enrols_and_comes_back(acme):
    client, url = signed_in(acme.admin), warning_url(ALONE, "/settings/mail/")
    target = urlsplit(client.get(url).url)
    assert (target.path, parse_qs(target.query)["next"]) == (reverse("second-factor"), [url])


def test_a_warning_never_leads_to_another_site(acme, admin):
    url = warning_url(ALONE, "//elsewhere.example/")
    assert admin.post(url, consent(admin, url, acme.admin)).url == reverse("connections")


def test_a_malformed_link_is_refused(admin):
    values = ["1.5", "null", "[]", '"x"', "-1", "true", "9" * 5000]
    links = ["", "{", "[]", '{"mail":1}', "[" * 5000, '{"mail":{"\\u0000":1}}', '{"\\ud800":{}}']
    for wanted in links + [f'{{"mail":{{"send.cap":{value}}}}}' for value in values]:
        assert admin.get(reverse("warning"), {"wanted": wanted}).status_code == 400, wanted[:40]


def test_only_an_admin_of_the_company_gets_a_warning(acme, admin, outsider):
    url = warning_url({connect(acme, scopes=[]).id: {"mail:send": True}})
    sent = consent(admin, url, acme.admin)
    for member, status in [(acme.developer, 403), (acme.user, 403), (acme.compliance, 403), (outsider.admin, 404)]:
        client = signed_in(member)
        assert (client.get(url).status_code, client.post(url, sent).status_code) == (status, status)
    assert not Acceptance.objects.exists()
