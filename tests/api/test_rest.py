import json

import pytest
from django.db import OperationalError

from apps.gate.models import Action
from apps.gate.operation import OPERATIONS
from apps.grants.connections import revoke_connection
from tests.ai import MAIL, Ai
from tests.cast import actor, let_alone

SEND = "/api/v1/mail/messages"


def test_statuses_tell_done_waiting_queued_and_refused_apart(acme, ai):
    assert ai.rest_response("whoami").status_code == 200
    assert ai.rest_response("mail_send_message", **MAIL).status_code == 202
    let_alone(acme, ai, cap=1)
    queued = ai.rest_response("mail_send_message", **MAIL | {"text": "One"})
    assert (queued.status_code, queued.json()["status"]) == (202, "queued")
    capped = ai.rest_response("mail_send_message", **MAIL | {"text": "Two"})
    assert capped.status_code == 429
    assert int(capped["Retry-After"]) == capped.json()["details"]["retry_after"]


@pytest.mark.parametrize("path", ["/api/v1/whoami", "/mcp"])
def test_a_missing_mistyped_or_revoked_key_gets_a_401(acme, ai, client, path):
    method, body = ("POST", '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}') if path == "/mcp" else ("GET", "")
    assert ai.http(method, path, body).status_code == 200
    mistyped = Ai(ai.id, ai.key[:20] + ("0" if ai.key[20] != "0" else "1") + ai.key[21:])
    revoke_connection(actor(acme.developer), ai.id)
    for response in (client.generic(method, path, body), *(each.http(method, path, body) for each in (mistyped, ai))):
        assert response.status_code == 401
        assert response["WWW-Authenticate"].startswith("Bearer")


def test_a_signed_in_browser_is_no_credential(acme, client):
    client.force_login(acme.admin.user)
    assert client.get("/api/v1/whoami").status_code == 401


def test_a_dry_run_in_the_query_of_a_post_is_obeyed(ai):
    assert ai.http("POST", f"{SEND}?dry_run=true", json.dumps(MAIL)).json()["result"]["would"] == "wait"
    assert not Action.objects.exists()


def test_the_idempotency_header_and_argument_are_one_key_across_doors(ai):
    first = ai.http("POST", SEND, json.dumps(MAIL), {"Idempotency-Key": "k"}).json()
    assert ai.send(idempotency_key="k")["action_id"] == first["action_id"]
    assert ai.send(idempotency_key="k", text="Other")["code"] == "idempotency_conflict"
    both = ai.http("POST", SEND, json.dumps(MAIL | {"idempotency_key": "a"}), {"Idempotency-Key": "b"})
    assert both.json()["code"] == "invalid_arguments"


def test_an_unknown_address_or_method_gets_a_refusal_in_json(ai):
    assert ai.http("GET", "/api/v1/nothing").json()["code"] == "not_found"
    response = ai.http("PUT", SEND)
    assert (response.status_code, response.json()["code"]) == (405, "method_not_allowed")
    assert set(response["Allow"].split(", ")) == {"GET", "POST"}


def test_answers_are_json_whatever_the_caller_accepts(ai):
    assert ai.http("GET", "/api/v1/whoami", headers={"Accept": "text/html"}).json()["status"] == "done"


def test_a_foreign_host_name_is_refused(ai):
    assert ai.http("GET", "/api/v1/whoami", headers={"Host": "elsewhere.example"}).status_code == 400


def test_a_database_that_is_away_refuses_the_call(ai, monkeypatch):
    def away(*_):
        raise OperationalError

    monkeypatch.setattr("apps.core.sql.rows", away)
    assert ai.rest("whoami")["code"] == ai.mcp("whoami")["code"] == "unavailable"


def test_the_openapi_document_names_every_operation_by_its_tool(client):
    document = client.get("/api/v1/openapi.json").json()
    described = {
        entry["operationId"]: f"{method.upper()} {path.removeprefix('/api/v1/')}"
        for path, methods in document["paths"].items()
        for method, entry in methods.items()
    }
    assert described == {name: operation.route for name, operation in OPERATIONS.items()}
    body = document["paths"][SEND]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["to", "subject", "text"]


def test_the_reference_page_loads_from_local_files_only(page, live_server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{live_server.url}/api/v1/docs")
    page.get_by_text("Send a mail").wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in asked)
