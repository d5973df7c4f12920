import re
from html import unescape

import pytest
from django.conf import settings
from django.test import Client

from apps.gate.stopping import stop
from apps.grants.connections import revoke_connection
from apps.grants.models import Acceptance, Connection, GrantRequest
from apps.oauth.models import Authorization
from apps.tenancy.models import Member
from apps.tenancy.scoping import within
from tests.cast import actor, connect, signed_in
from tests.oauth.support import CALLBACK, App, Forms, ai_of, answer_in, form_with, works
from tests.second_factor import enrol, fresh_code

SEND = {"mail:send": "on"}


def link(response, start):
    return unescape(re.search(rf'href="({re.escape(start)}[^"]*)"', response.text)[1])


def acceptance(page, member):
    return form_with("seal", page) | {"ticked": "on", "typed_name": "Ada", "code": fresh_code(member.user)}


def test_allowing_sends_the_browser_back_with_a_code_the_state_and_the_issuer(acme, app):
    response = app.consent(signed_in(acme.user))

    assert response["Location"].startswith(f"{CALLBACK}?")
    answer = answer_in(response["Location"])
    assert (answer["state"], answer["iss"]) == ("a b&c", settings.PUBLIC_URL)
    assert works(app.finish(response))
    assert Connection.objects.get().member == acme.user


def test_denying_tells_the_client_and_makes_nothing(acme, app):
    response = app.consent(signed_in(acme.user), {"decision": "deny", "name": ""})

    assert answer_in(response["Location"]) == {"error": "access_denied", "state": "a b&c", "iss": settings.PUBLIC_URL}
    assert not Connection.objects.exists()


def test_a_visitor_signs_in_first_and_a_post_needs_the_page_it_came_from(acme, app):
    assert answer_in(Client().get(app.url())["Location"]) == {"next": app.url()}
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(acme.user.user)
    assert app.consent(browser, {"csrfmiddlewaretoken": ""}).status_code == 403


def test_the_screen_always_shows_and_a_get_issues_nothing(acme, app):
    app.connect(acme.user)
    shortcuts = {"prompt": "none", "approval_prompt": "auto", "decision": "allow"}

    assert signed_in(acme.user).get(app.url(reconnect=Connection.objects.get().id, **shortcuts)).status_code == 200
    assert Authorization.objects.count() == 1


def test_the_scope_that_the_client_asks_for_ticks_and_gives_nothing(acme, app):
    tokens = app.connect(acme.admin, scope="mail:send mail:write anything")

    assert Connection.objects.get().scopes == ["lead:read", "media:read", "mail:read"]
    assert ai_of(app.refresh(tokens, scope="mail:send").json()).send()["code"] == "scope_missing"


def test_a_name_stays_one_line_of_text_and_is_said_to_be_unchecked(acme):
    app = App.registered(client_name="<b>Bank</b>\n\u202eof\0 France" + "!" * 500)

    page = signed_in(acme.user).get(app.url())

    assert "&lt;b&gt;Bank&lt;/b&gt; of France!" in page.text
    assert "<b>Bank" not in page.text
    assert "cannot check this name" in page.text
    assert "<strong>assistant.example</strong>" in page.text
    assert works(app.connect(acme.user))


def test_a_member_of_two_companies_chooses_one(acme, outsider, app):
    with within(outsider.company.id):
        Member.objects.create(user=acme.user.user, role="user", products=["mail"])
    browser = signed_in(acme.user)
    other = browser.get("/oauth/authorize" + link(browser.get(app.url()), "?"))
    browser.get(app.url(company=acme.company.id))

    response = browser.post(app.url(), form_with("connection_id", other) | {"decision": "allow"})

    assert works(app.finish(response))
    assert not Connection.objects.exists()
    with within(outsider.company.id):
        assert Connection.objects.get().scopes == ["mail:read"]


def test_a_member_connects_at_once_and_their_sensitive_ticks_become_a_request(acme, app):
    tokens = app.connect(acme.developer, fields=SEND | {"send.cap": "5"})

    assert GrantRequest.objects.get().settings == {"mail:send": True}
    assert Connection.objects.get().settings["send.cap"] == 5
    assert ai_of(tokens).send()["code"] == "scope_missing"


def test_an_admin_accepts_the_warning_inside_the_flow(acme, app):
    enrol(acme.admin.user)
    browser = signed_in(acme.admin)
    url = app.consent(browser, SEND)["Location"]
    fields = acceptance(browser.get(url), acme.admin)

    assert browser.post(url, fields | {"ticked": ""}).status_code == 200
    assert not Authorization.objects.exists()
    browser.post(url, fields)
    second_click = browser.post(url, fields)

    assert "mail_send_message" in ai_of(app.finish(second_click)).tools()
    assert Acceptance.objects.count() == 1


def test_a_wrong_code_on_the_warning_gives_neither_scope_nor_code(acme, app):
    enrol(acme.admin.user)
    browser = signed_in(acme.admin)
    url = app.consent(browser, SEND)["Location"]

    assert browser.post(url, acceptance(browser.get(url), acme.admin) | {"code": "1"}).status_code == 200
    assert not Acceptance.objects.exists()
    assert not Authorization.objects.exists()


def test_an_admin_without_a_second_factor_enrols_and_comes_back_or_goes_on_without(acme, app):
    browser = signed_in(acme.admin)
    url = app.consent(browser, SEND)["Location"]

    enrolment = browser.get(link(browser.get(url), "/accounts/"))
    assert enrolment.context["next"] == url

    tokens = app.finish(browser.post(url, {"decision": "skip"}))
    assert ai_of(tokens).send()["code"] == "scope_missing"


def test_a_double_click_makes_one_connection_and_still_connects(acme, app):
    browser = signed_in(acme.user)
    fields = form_with("connection_id", browser.get(app.url())) | {"decision": "allow"} | SEND

    browser.post(app.url(), fields)
    second = browser.post(app.url(), fields)

    assert works(app.finish(second))
    assert Connection.objects.count() == GrantRequest.objects.count() == 1


def test_reconnecting_keeps_the_connection_and_its_stop_and_ends_the_earlier_tokens(acme, app):
    first = app.connect(acme.user, fields={"send.cap": "5"})
    stop(actor(acme.admin), Connection.objects.get().id)

    second = app.connect(acme.user, form="reconnect")

    assert Connection.objects.get().settings["send.cap"] == 5
    assert ai_of(second).mcp("mail_list_messages")["code"] == "stopped"
    assert not works(first)


@pytest.mark.parametrize(("uri", "is_offered"), [(CALLBACK, True), ("http://localhost/callback", False)])
def test_a_client_that_registers_anew_is_recognised_only_by_its_site(acme, uri, is_offered):
    App.registered(redirect_uris=[uri]).connect(acme.user)

    page = signed_in(acme.user).get(App.registered(redirect_uris=[uri]).url())

    assert any("reconnect" in fields for fields in Forms(page.text).found) == is_offered


def test_only_ones_own_working_connection_for_this_client_can_be_reconnected(acme, app):
    app.connect(acme.admin)
    revoke_connection(actor(acme.admin), Connection.objects.get().id)
    app.connect(acme.user)
    App.registered(redirect_uris=["https://other.example/callback"]).connect(acme.admin)
    connect(acme, acme.admin, [])
    browser = signed_in(acme.admin)

    for connection_id in [*Connection.objects.values_list("id", flat=True), "\0"]:
        assert browser.post(app.url(), {"decision": "allow", "reconnect": connection_id}).status_code == 404


def test_a_stop_by_someone_else_bars_a_new_connection_and_says_why(acme, app):
    browser = signed_in(acme.user)
    fields = form_with("connection_id", browser.get(app.url())) | {"decision": "allow"}
    stop(actor(acme.admin), connect(acme, acme.user, []).id)

    for page in (browser.get(app.url()), browser.post(app.url(), fields)):
        assert "An Admin must resume it" in page.text
        assert 'value="allow"' not in page.text
    assert Connection.objects.count() == 1


def test_the_page_of_the_connection_names_its_client_and_has_no_key(acme, app):
    app.connect(acme.user, fields={"name": "Mine"})
    url = f"/connections/{Connection.objects.get().id}/"
    browser = signed_in(acme.user)

    page = browser.get(url).text

    assert "Assistant" in page
    assert "assistant.example" in page
    assert "Replace the key" not in page
    assert browser.post(f"{url}rotate/").status_code == 403
    assert f"{settings.PUBLIC_URL}/mcp" in browser.get("/connections/").text


@pytest.mark.parametrize(
    "changes",
    [
        {"client_id": "unknown"},
        {"client_id": None},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": f"{CALLBACK}/more"},
        {"redirect_uri": f"{CALLBACK}?more=1"},
        {"redirect_uri": "https://assistant.example:99999/callback"},
        {"redirect_uri": "javascript:alert(1)"},
        {"redirect_uri": [CALLBACK, "https://other.example/callback"]},
    ],
    ids=str,
)
def test_a_wrong_client_or_redirect_is_refused_with_no_way_out_to_it(acme, app, changes):
    page = signed_in(acme.user).post(app.url(**changes), {"decision": "deny"})

    assert page.status_code == 400
    assert "does not recognise this app" in page.text
    assert "Go back to" not in page.text


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": f"{settings.PUBLIC_URL}/api/v1"}, "invalid_target"),
        ({"resource": [f"{settings.PUBLIC_URL}/mcp/more", f"{settings.PUBLIC_URL}/mcp"]}, "invalid_target"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "é" * 43}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"response_type": "none"}, "unauthorized_client"),
    ],
    ids=str,
)
def test_a_wrong_audience_or_flow_is_refused_with_a_link_that_tells_the_client(acme, app, changes, error):
    page = signed_in(acme.user).get(app.url(**changes))

    assert page.status_code == 400
    answer = answer_in(link(page, CALLBACK))
    assert (answer["error"], answer["state"], answer["iss"]) == (error, "a b&c", settings.PUBLIC_URL)
