from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from oauth2_provider.models import Application

from apps.accounts.members import remove_member
from apps.grants.models import Connection
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.journal.verifying import first_break
from apps.oauth.models import Authorization, Tally, Token
from apps.oauth.tasks import purge
from tests.ai import Ai
from tests.cast import actor, connect, signed_in
from tests.generated.tables import snapshot
from tests.oauth.support import CALLBACK, App, ai_of, works


@pytest.fixture
def wait(time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    return lambda **length: time_machine.shift(timedelta(**length))


@pytest.fixture
def tokens(acme, app, wait):
    return app.connect(acme.user)


def error_of(response):
    assert response.status_code in (400, 401)
    return response.json()["error"]


def changes_of_rights():
    return list(Entry.objects.filter(kind=Kind.RIGHTS).order_by("seq").values_list("event", flat=True))


def test_no_code_or_token_is_stored(acme, app):
    code = app.code(acme.user)
    tokens = app.exchange(code).json()

    stored = str(snapshot())
    assert not [each for each in (code, tokens["access_token"], tokens["refresh_token"]) if each[4:] in stored]


def test_a_token_opens_mcp_at_this_address_and_nothing_else(app, tokens, settings):
    assert ai_of(tokens).rest_response("whoami").status_code == 401
    assert Ai("", tokens["refresh_token"]).rpc("tools/list").status_code == 401
    assert works(tokens)

    settings.PUBLIC_URL = "https://moved.example"

    assert not works(tokens)
    assert error_of(app.refresh(tokens, resource=None)) == "invalid_grant"


def test_a_call_with_a_token_makes_as_many_queries_as_with_a_key(acme, tokens):
    counts = []
    for ai in (ai_of(tokens), connect(acme, acme.user, ["mail:read"])):
        ai.mcp("mail_list_messages")
        with CaptureQueriesContext(connection) as queries:
            assert ai.mcp("mail_list_messages")["status"] == "done"
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0


def test_an_expired_token_is_told_to_refresh_and_a_refresh_token_expires_too(app, tokens, wait):
    wait(hours=1)

    answer = ai_of(tokens).rpc("tools/list")

    assert answer.status_code == 401
    assert answer["WWW-Authenticate"].startswith('Bearer error="invalid_token", resource_metadata="')
    renewed = app.refresh(tokens).json()
    assert works(renewed)
    wait(days=60)
    assert error_of(app.refresh(renewed)) == "invalid_grant"


def test_a_refresh_resets_no_limit_and_is_not_journaled(acme, app, tokens, settings):
    settings.CALLS_PER_MINUTE = 1
    assert ai_of(tokens).mcp("whoami")["status"] == "done"

    assert ai_of(app.refresh(tokens).json()).mcp("whoami")["code"] == "rate_limited"
    assert changes_of_rights() == [Event.CONNECTION_CREATED, Event.CLIENT_ALLOWED, Event.TOKENS_ISSUED]


def test_a_code_needs_its_client_verifier_redirect_and_audience_and_expires(acme, app, wait):
    code = app.code(acme.user)

    assert error_of(app.exchange(code, client_id=App.registered().client_id)) == "invalid_grant"
    assert error_of(app.exchange(code, code_verifier="a" * 43)) == "invalid_grant"
    assert error_of(app.exchange(code, code_verifier=None)) == "invalid_request"
    assert error_of(app.exchange(code, redirect_uri=f"{CALLBACK}/other")) == "invalid_request"
    assert error_of(app.exchange(code, resource="https://other.example/mcp")) == "invalid_target"
    wait(minutes=5)
    assert error_of(app.exchange(code)) == "invalid_grant"


def test_a_reused_code_ends_the_tokens_that_it_gave(acme, app):
    code = app.code(acme.user)
    renewed = app.refresh(app.exchange(code).json()).json()
    app.exchange(code, code_verifier="a" * 43)
    assert works(renewed)

    assert error_of(app.exchange(code)) == "invalid_grant"

    assert not works(renewed)
    assert error_of(app.refresh(renewed)) == "invalid_grant"
    assert changes_of_rights()[-1] == Event.TOKENS_REUSED


def test_reuse_is_allowed_for_thirty_seconds_from_the_first_refresh_then_ends_every_token(acme, app, tokens, wait):
    first = app.refresh(tokens).json()
    wait(seconds=30)
    second = app.refresh(tokens).json()
    assert all(map(works, (tokens, first, second)))
    wait(seconds=1)

    assert error_of(app.refresh(tokens)) == "invalid_grant"

    assert not any(map(works, (tokens, first, second)))
    assert error_of(app.refresh(second)) == "invalid_grant"
    assert "may be stolen" in signed_in(acme.admin).get("/journal/").text


def test_another_client_can_neither_refresh_nor_revoke(tokens):
    other = App.registered()

    assert error_of(other.refresh(tokens)) == "invalid_grant"
    assert other.post("/oauth/revoke", token=tokens["access_token"]).status_code == 200
    assert works(tokens)


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_signs_out_and_the_connection_stays(app, tokens, kind):
    assert app.post("/oauth/revoke", token=tokens[kind]).status_code == 200

    assert not works(tokens)
    assert error_of(app.refresh(tokens)) == "invalid_grant"
    assert changes_of_rights()[-1] == Event.TOKENS_REVOKED
    assert not Connection.objects.get().has_ended


@pytest.mark.parametrize("ending", ["revoked on screen", "member removed", "expired"])
def test_codes_and_tokens_end_with_their_connection(acme, app, tokens, ending):
    code = app.code(acme.user, form="reconnect")
    if ending == "revoked on screen":
        signed_in(acme.user).post(f"/connections/{Connection.objects.get().id}/revoke/")
    elif ending == "member removed":
        remove_member(actor(acme.admin), acme.user.id)
    else:
        Connection.objects.update(expires_at=timezone.now())

    for answer in (ai_of(tokens).rpc("tools/list"), ai_of(tokens).rpc("tools/call", {"name": "whoami"})):
        assert answer.status_code == 401
        assert "resource_metadata=" in answer["WWW-Authenticate"]
    assert error_of(app.refresh(tokens)) == error_of(app.exchange(code)) == "invalid_grant"


def test_no_other_grant_gives_a_token(acme, app):
    for grant_type in ("client_credentials", "password", "urn:ietf:params:oauth:grant-type:device_code", None):
        assert error_of(app.post("/oauth/token", grant_type=grant_type)) == "unsupported_grant_type"


def test_a_malformed_request_is_refused_and_never_breaks(acme, app, tokens):
    code, browser = app.code(acme.user, form="reconnect"), signed_in(acme.user)
    for odd in ("", "\0", "é%[", "http://[", "a" * 20_000):
        for name in ("client_id", "code_verifier", "redirect_uri", "grant_type"):
            error_of(app.exchange(code, **{name: odd}))
        error_of(app.exchange(odd))
        error_of(app.refresh({"refresh_token": odd}))
        assert app.post("/oauth/revoke", token=odd).status_code < 500
        assert browser.get(app.url(redirect_uri=odd)).status_code in (400, 404)
    for header in ("Basic é", "Basic !", "Basic AAA6AA==", "Basic /w=="):
        error_of(App("", headers={"Authorization": header}).exchange(code))
    assert error_of(Client().post("/oauth/token", {"code": code}, "application/json")) == "invalid_request"


def test_the_purge_takes_what_is_dead_unused_or_abandoned_and_leaves_the_rest(acme, app, tokens, wait):
    App.registered()
    App.registered().code(acme.admin)
    purge()
    assert (Application.objects.count(), Connection.objects.filter(revoked_at=None).count()) == (3, 2)

    wait(days=1)
    purge()
    purge()

    assert Connection.objects.get(revoked_at=None).member == acme.user
    assert changes_of_rights().count(Event.CONNECTION_ABANDONED) == 1
    assert (Application.objects.count(), Authorization.objects.count(), Tally.objects.count()) == (2, 1, 0)
    assert works(app.refresh(tokens).json())
    wait(days=60)
    purge()
    assert (Token.objects.count(), Authorization.objects.count()) == (0, 0)
    assert first_break(acme.company.id) is None
