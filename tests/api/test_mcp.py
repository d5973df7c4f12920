import json

import pytest

from apps.gate.answer import NOTICE
from apps.grants.changing import change_settings
from tests.ai import MAIL
from tests.cast import actor, connect

STATELESS = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": STATELESS, "io.modelcontextprotocol/clientCapabilities": {}}
HEADERS = {"MCP-Protocol-Version": STATELESS, "Mcp-Method": "tools/call", "Mcp-Name": "whoami"}


@pytest.mark.parametrize(("asked", "agreed"), [("2025-03-26", "2025-03-26"), ("1999-01-01", "2025-11-25")])
def test_the_handshake_agrees_on_a_version(ai, asked, agreed):
    assert ai.rpc("initialize", {"protocolVersion": asked}).json()["result"]["protocolVersion"] == agreed


def test_a_notification_gets_no_body_and_never_calls_a_tool(ai):
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "guardrails_stop"}}
    response = ai.http("POST", "/mcp", json.dumps(call))
    assert (response.status_code, response.content) == (202, b"")
    assert ai.mcp("whoami")["status"] == "done"


def test_there_is_no_stream_to_open(ai):
    assert ai.http("GET", "/mcp").status_code == 405


def test_a_stateless_call_needs_no_handshake(ai):
    result = ai.rpc("tools/call", {"name": "whoami", "_meta": META}, HEADERS).json()["result"]
    assert (result["resultType"], result["structuredContent"]["status"]) == ("complete", "done")


def test_a_stateless_list_may_be_cached_by_its_caller_only(ai):
    result = ai.rpc("tools/list", {"_meta": META}, HEADERS | {"Mcp-Method": "tools/list"}).json()["result"]
    assert result["cacheScope"] == "private"


@pytest.mark.parametrize("header", HEADERS)
def test_a_stateless_header_that_differs_from_the_body_is_refused(ai, header):
    response = ai.rpc("tools/call", {"name": "whoami", "_meta": META}, HEADERS | {header: "2025-11-25"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)


def test_an_unknown_version_is_told_the_supported_ones(ai):
    error = ai.rpc("tools/list", headers={"MCP-Protocol-Version": "2099-01-01"}).json()["error"]
    assert (error["code"], error["data"]["supported"]) == (-32022, [STATELESS])


def test_a_page_of_another_site_cannot_call(ai):
    assert ai.rpc("ping", headers={"Origin": "https://elsewhere.example"}).status_code == 403
    assert ai.rpc("ping", headers={"Origin": "http://testserver"}).status_code == 200


def test_waiting_is_a_normal_result_and_only_a_refusal_is_an_error(ai):
    def call(**arguments):
        return ai.rpc("tools/call", {"name": "mail_send_message", "arguments": arguments}).json()["result"]

    waiting, refused = call(**MAIL), call()
    assert (waiting["isError"], refused["isError"]) == (False, True)
    for result in (waiting, refused):
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        assert result["structuredContent"]["notice"] == NOTICE


def test_only_the_tools_that_a_connection_may_call_are_listed(acme, ai):
    reader = connect(acme, acme.user, ["mail:read"])
    assert set(reader.tools()) == {
        "whoami",
        "list_actions",
        "mail_list_messages",
        "mail_get_message",
        "mail_get_pending_action",
    }
    assert "mail_send_message" in ai.tools()
    change_settings(actor(acme.admin), {"mail": {"send.mode": "off"}})
    assert "mail_send_message" not in ai.tools()


def test_annotations_follow_the_effect(ai):
    hints = {tool["name"]: tool["annotations"] for tool in ai.rpc("tools/list").json()["result"]["tools"]}
    assert hints["mail_get_message"] == {"readOnlyHint": True, "destructiveHint": False}
    assert (
        hints["mail_delete_message"] == hints["mail_send_message"] == {"readOnlyHint": False, "destructiveHint": True}
    )
