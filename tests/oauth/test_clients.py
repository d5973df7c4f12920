"""Discovery, registration and metadata documents, and a stand-in for each client whose habits are known."""

import base64
import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import Application

from apps.grants.models import Connection
from apps.oauth import documents, registration
from tests.cast import signed_in
from tests.generated.tables import snapshot
from tests.oauth.support import CALLBACK, App, register, works

pytestmark = pytest.mark.django_db
MCP = f"{settings.PUBLIC_URL}/mcp"


def claude(site):
    uri = "https://claude.ai/api/mcp/auth_callback"
    answer = register(client_name="Claude", redirect_uris=[uri], token_endpoint_auth_method="client_secret_post").json()
    return App(answer["client_id"], uri, proof={"client_secret": answer["client_secret"]})


def claude_code(site):
    uris = ["http://localhost/callback", "http://127.0.0.1/callback"]
    client_id = site.describes(client_name="Claude Code", redirect_uris=uris, token_endpoint_auth_method="none")
    return App(client_id, "http://localhost:53124/callback")


def chatgpt(site):
    uri = "https://chatgpt.com/connector_platform_oauth_redirect"
    keys = {"token_endpoint_auth_method": "private_key_jwt", "jwks_uri": f"{site.url}/jwks.json"}
    assertion = {"client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}
    return App(site.describes(redirect_uris=[uri], **keys), uri, proof=assertion | {"client_assertion": "a.b.c"})


def cursor(site):
    uris = ["cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback"]
    return App.registered(client_name="Cursor", redirect_uris=uris)


def vs_code(site):
    uris = ["https://vscode.dev/redirect", "http://127.0.0.1:33418"]
    grants = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"]
    return App(register(redirect_uris=uris, grant_types=grants).json()["client_id"], f"{uris[1]}/", f"{MCP}/")


def vs_code_without_resource(site):
    return App(vs_code(site).client_id, "http://127.0.0.1:40001/", None)


def basic_with_bare_origin(site):
    answer = register(token_endpoint_auth_method=None).json()
    basic = base64.b64encode(f"{answer['client_id']}:{answer['client_secret']}".encode()).decode()
    headers = {"Authorization": f"Basic {basic}"}
    return App(answer["client_id"], resource=f"{settings.PUBLIC_URL}/", proof={"client_id": None}, headers=headers)


@pytest.mark.parametrize(
    "stand_in", [claude, claude_code, chatgpt, cursor, vs_code, vs_code_without_resource, basic_with_bare_origin]
)
def test_a_stand_in_connects_calls_and_refreshes(acme, site, stand_in):
    app = stand_in(site)

    response = app.consent(signed_in(acme.user))

    assert response["Location"].startswith(f"{app.redirect_uri}?code=")
    assert works(app.refresh(app.finish(response)).json())


def test_discovery_leads_from_the_401_to_the_endpoints_whatever_host_was_asked():
    http = Client(headers={"Host": "localhost"})
    challenge = http.post("/mcp")["WWW-Authenticate"]

    resource = http.get(re.fullmatch(r'Bearer resource_metadata="(.+)"', challenge)[1]).json()
    server = http.get("/.well-known/oauth-authorization-server").json()

    assert (resource["resource"], resource["authorization_servers"]) == (MCP, [server["issuer"]])
    assert server["token_endpoint"] == f"{settings.PUBLIC_URL}/oauth/token"
    assert server["grant_types_supported"] == ["authorization_code", "refresh_token"]
    assert server["code_challenge_methods_supported"] == ["S256"]


def test_pages_of_other_sites_may_call_the_endpoints_but_not_the_consent_screen(acme, app):
    discovery = ("/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource/mcp")
    for path in (*discovery, "/oauth/register", "/oauth/token", "/oauth/revoke"):
        preflight = Client().options(path)
        assert preflight.status_code == 204
        assert preflight["Access-Control-Allow-Origin"] == Client().post(path)["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in signed_in(acme.user).get(app.url())


def test_a_client_secret_is_needed_and_never_stored(acme, site):
    app = claude(site)
    code = app.code(acme.user)

    for wrong in (None, "", "wrong", Application.objects.get().client_secret):
        assert app.exchange(code, client_secret=wrong).json()["error"] == "invalid_client"
    assert app.proof["client_secret"] not in str(snapshot())


def test_a_dangerous_or_malformed_redirect_is_not_registered():
    for uri in (
        "javascript:alert(1)",
        "JavaScript://a/%0Aalert(1)",
        "javascript://a/%0Aalert(1)",
        "data:/text",
        "file:///secret",
        "http://assistant.example/callback",
        "http://localhost.assistant.example/",
        "https://trusted.example@other.example/",
        "https://other.example\\.trusted.example/",
        "https://аssistant.example/",
        "https:///callback",
        "https://[broken/",
        f"{CALLBACK}#part",
        f"{CALLBACK} https://other.example/",
        f"{CALLBACK}\n",
        f"{CALLBACK}{'a' * 500}",
    ):
        assert register(redirect_uris=[CALLBACK, uri]).json()["error"] == "invalid_redirect_uri", uri
    assert not Application.objects.exists()


def test_metadata_that_is_malformed_too_large_or_for_no_person_is_not_registered():
    answers = [
        register(grant_types=["client_credentials"]),
        register(redirect_uris=[]),
        register(redirect_uris=[CALLBACK] * 11),
        register(client_name=["a"]),
        register(client_name="\ud800"),
        register(logo_uri="a" * 20_000),
        *(Client().post("/oauth/register", body, "application/json") for body in (b"", b"[]", b"\xff", b"[" * 9000)),
    ]

    assert [(each.status_code, "error_description" in each.json()) for each in answers] == [(400, True)] * 10
    assert not Application.objects.exists()


def test_registrations_are_limited_by_address_and_overall_for_the_hour(monkeypatch, time_machine):
    monkeypatch.setattr(registration, "PER_ADDRESS", 2)
    monkeypatch.setattr(registration, "OVERALL", 5)
    time_machine.move_to(timezone.now().replace(minute=59, second=0, microsecond=1), tick=False)
    ips = ["192.0.2.1"] * 3 + ["2001:db8::1", "2001:db8::2", "2001:db8::3", "192.0.2.2", "192.0.2.3"]

    answers = [register(ip) for ip in ips]

    assert [each.status_code for each in answers] == [201, 201, 429, 201, 201, 429, 201, 429]
    assert answers[-1]["Retry-After"] == "60"
    time_machine.shift(60)
    assert register("192.0.2.1").status_code == 201


def test_a_document_is_fetched_only_for_a_member_and_kept_only_on_consent(acme, site):
    app = claude_code(site)

    Client().get(app.url())
    assert app.exchange("code").json()["error"] == "invalid_client"
    assert not site.received
    assert "Claude Code" in signed_in(acme.user).get(app.url()).text
    assert not Application.objects.exists()


def test_a_document_is_read_again_after_an_hour(acme, site, time_machine):
    app = claude_code(site)
    app.connect(acme.user)
    site.describes(client_name="Renamed", redirect_uris=[CALLBACK])
    assert signed_in(acme.user).get(app.url()).status_code == 200

    time_machine.move_to(timezone.now() + timedelta(minutes=61))

    assert signed_in(acme.user).get(app.url()).status_code == 400
    assert works(App(app.client_id).connect(acme.admin))
    assert Application.objects.get().name == "Renamed"


def test_members_who_share_a_document_share_no_connection(acme, outsider, site):
    app = claude_code(site)
    ours = app.connect(acme.user)

    assert 'name="reconnect"' not in signed_in(acme.admin).get(app.url()).text
    app.post("/oauth/revoke", token=app.connect(outsider.user)["refresh_token"])

    assert works(ours)
    assert Connection.objects.count() == 1


def test_an_unusable_document_is_refused_with_the_reason(acme, site, settings, monkeypatch):
    app, browser = App(f"{site.url}/client.json"), signed_in(acme.user)

    def refusal(**changes):
        page = browser.get(app.url(**changes))
        assert page.status_code == 400
        return page.text

    site.describes(redirect_uris=[CALLBACK], client_id=f"{site.url}/other.json")
    assert "own address" in refusal()
    site.describes(redirect_uris=["javascript:alert(1)"])
    assert "redirect_uris: each must be" in refusal()
    site.describes(redirect_uris=[CALLBACK], token_endpoint_auth_method="client_secret_post")
    assert "cannot have a secret" in refusal()
    site.says(b"<html>")
    assert "Invalid JSON" in refusal()
    site.says(b"", f"302 Found\r\nLocation: {site.url}/next")
    assert "answered 302" in refusal()
    assert "a host and a path" in refusal(client_id=site.url)
    site.never_ends(b" " * 1000)
    assert "larger than" in refusal()
    monkeypatch.setattr(documents, "SECONDS", 0.3)
    site.never_ends(b" ", pause=0.02)
    assert "took too long" in refusal()
    settings.ALLOWED_NETWORKS = []
    assert "private address" in refusal()
