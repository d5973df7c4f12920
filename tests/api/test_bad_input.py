"""Bad input gets a clear refusal through either door, is journaled, and does nothing."""

import json

import pytest

from apps.gate.models import Action
from apps.journal.models import Entry
from tests.ai import MAIL
from tests.cast import connect

SEND = "/api/v1/mail/messages"


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize("door", ["rest", "mcp"])
@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"to": "client@example.com"}, "to: "),
        ({"to": []}, "to: "),
        ({"to": [5]}, "to.0: "),
        ({"to": ["client"]}, "not a mail address"),
        ({"to": ["a@example.com\r\nBcc: b@example.com"]}, "line break"),
        ({"to": ["a@example.com, b@example.com"]}, "one address"),
        ({"to": [f"c{n}@example.com" for n in range(501)]}, "500"),
        ({"subject": "Hi\r\nBcc: b@example.com"}, "line break"),
        ({"subject": "Hi\u2028there"}, "line break"),
        ({"subject": "Hi\n"}, "line break"),
        ({"subject": " "}, "blank"),
        ({"subject": None}, "subject: "),
        ({"text": "a\0b"}, "NUL"),
        ({"a\0": 1}, "NUL"),
        ({"text": 12}, "text: "),
        ({"text": "a" * 100_001}, "100000"),
        ({"text": nested(40)}, "nested"),
        ({"dry_run": "true"}, "dry_run: "),
        ({"idempotency_key": ""}, "idempotency_key: "),
        ({"bcc": ["b@example.com"]}, "bcc: "),
        ({"confirmed_by_user": True}, "confirmed_by_user: "),
    ],
)
def test_wrong_arguments_are_named_and_nothing_is_done(ai, door, changes, says):
    answer = getattr(ai, door)("mail_send_message", **MAIL | changes)
    assert answer["code"] == "invalid_arguments"
    assert says in answer["message"]
    assert not Action.objects.exists()
    assert Entry.objects.latest("seq").outcome == "invalid_arguments"


def test_a_whole_number_may_be_written_with_a_decimal_point(ai):
    assert ai.mcp("mail_list_messages", limit=10.0)["status"] == "done"
    assert ai.mcp("mail_list_messages", limit=10.5)["code"] == "invalid_arguments"


BROKEN_BODIES = [b"{", b"\xff\xfe", b'{"text": "\\ud800"}', b'{"a": NaN}', b"[" * 100_000, b"to=a&subject=b"]


@pytest.mark.parametrize("body", [*BROKEN_BODIES, b"[]", b"null", b'"text"'], ids=lambda body: repr(body[:12]))
def test_rest_refuses_a_body_that_is_no_json_object(ai, body):
    response = ai.http("POST", SEND, body)
    assert (response.status_code, response.json()["code"]) == (400, "invalid_arguments")
    assert Entry.objects.latest("seq").operation == "mail_send_message"


@pytest.mark.parametrize("body", BROKEN_BODIES, ids=lambda body: repr(body[:12]))
def test_mcp_answers_a_parse_error_to_a_body_that_is_no_json(ai, body):
    response = ai.http("POST", "/mcp", body)
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32700)
    assert Entry.objects.latest("seq").outcome == "invalid_arguments"


@pytest.mark.parametrize(
    "body",
    [
        [{"jsonrpc": "2.0", "id": 1, "method": "ping"}],
        {"id": 1, "method": "ping"},
        {"jsonrpc": "2.0", "id": 1, "method": 5},
        {"jsonrpc": "2.0", "id": None, "method": "ping"},
        {"jsonrpc": "2.0", "id": {}, "method": "ping"},
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": []},
    ],
)
def test_mcp_refuses_what_is_not_one_request(ai, body):
    response = ai.http("POST", "/mcp", json.dumps(body))
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32600)


@pytest.mark.parametrize("name", ["nothing", "", None, ["whoami"], "who\0ami"])
def test_an_unknown_tool_is_a_protocol_error_and_is_journaled(ai, name):
    assert ai.rpc("tools/call", {"name": name}).json()["error"]["code"] == -32602
    assert Entry.objects.latest("seq").outcome == "not_found"


@pytest.mark.parametrize("arguments", [[], "text", 5])
def test_tool_arguments_must_be_an_object(ai, arguments):
    result = ai.rpc("tools/call", {"name": "whoami", "arguments": arguments}).json()["result"]
    assert result["structuredContent"]["code"] == "invalid_arguments"


@pytest.mark.parametrize("path", [SEND, "/mcp"])
def test_a_body_over_one_megabyte_is_refused(ai, path):
    response = ai.http("POST", path, b"x" * (1024 * 1024 + 1))
    assert response.status_code == 413
    assert b"too_large" in response.content
    assert Entry.objects.latest("seq").outcome == "too_large"


@pytest.mark.parametrize(
    "query", ["limit=many", "limit=0", "limit=1&limit=2", "cursor=%00", "cursor=nonsense", "state=lost", "order=id"]
)
def test_a_wrong_query_is_refused(ai, query):
    assert ai.http("GET", f"{SEND}?{query}").json()["code"] == "invalid_arguments"


def test_a_query_with_a_flood_of_parameters_is_too_large(ai):
    assert ai.http("GET", f"{SEND}?{'a&' * 1500}").json()["code"] == "too_large"


@pytest.mark.parametrize("message_id", ["%00", "x" * 200])
def test_an_impossible_id_in_the_path_is_refused(ai, message_id):
    assert ai.http("GET", f"{SEND}/{message_id}").json()["code"] == "invalid_arguments"


def test_another_companys_action_looks_like_a_missing_one(ai, outsider):
    stranger = connect(outsider)
    theirs = stranger.rest("mail_get_pending_action", action_id=ai.send()["action_id"])
    assert theirs["code"] == "not_found"
    assert theirs == stranger.rest("mail_get_pending_action", action_id="act_missing")
