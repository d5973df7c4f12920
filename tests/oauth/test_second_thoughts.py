"""Consent that is withdrawn, changed or given again."""

import pytest

from apps.grants.access import not_ended, open_requests
from apps.grants.models import Connection
from tests.cast import signed_in
from tests.oauth.support import App, form_with, register, works


@pytest.fixture
def app(db):
    return App.registered()


def test_saying_no_on_the_warning_leaves_no_working_connection(acme, app):
    browser = signed_in(acme.admin)
    warning = app.consent(browser, {"mail:send": "on"})["Location"]
    assert "access_denied" in browser.post(warning, {"decision": "deny"})["Location"]
    assert not Connection.objects.filter(not_ended()).exists()


def test_the_same_page_sent_with_other_answers_connects_with_those(acme, app):
    browser = signed_in(acme.user)
    fields = form_with("connection_id", browser.get(app.url())) | {"decision": "allow"}
    browser.post(app.url(), fields | {"mail:send": "on"})

    assert works(app.finish(browser.post(app.url(), fields | {"name": "Renamed"})))
    assert [each.name for each in Connection.objects.filter(not_ended())] == ["Renamed"]
    assert not open_requests().exists()


def test_an_unused_code_ends_with_a_later_consent_or_a_sign_out(acme, app):
    app.connect(acme.user)
    older, newer = (app.code(acme.user, form="reconnect") for _ in range(2))
    tokens = app.exchange(newer).json()
    assert (app.exchange(older).status_code, works(tokens)) == (400, True)

    unused = app.code(acme.user, form="reconnect")
    app.post("/oauth/revoke", token=tokens["refresh_token"])
    assert app.exchange(unused).status_code == 400


@pytest.mark.parametrize("grant_type", ["openid", "password", "client_credentials", "anything"])
def test_every_other_grant_is_refused(app, grant_type):
    assert app.post("/oauth/token", grant_type=grant_type, code="x").json()["error"] == "unsupported_grant_type"


@pytest.mark.parametrize("uri", ["https://a.example/cb?a=[1]", "myapp://cb?x=%zz"])
def test_a_redirect_that_could_never_work_is_refused_at_registration(db, uri):
    assert register(redirect_uris=[uri]).status_code == 400
