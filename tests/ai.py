"""A connection that calls through the real doors."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from django.test import Client

from apps.gate.operation import OPERATIONS

MAIL = {"to": ["client@example.com"], "subject": "Your order", "text": "It has shipped."}


def rest_request(name, arguments):
    """The method, path and JSON body of an operation's REST call."""
    method, template = OPERATIONS[name].route.split()
    rest = dict(arguments)
    path = "/api/v1/" + re.sub(r"{(\w+)}", lambda match: quote(str(rest.pop(match[1])), safe=""), template)
    if method in ("GET", "DELETE"):
        query = urlencode(
            {name: value if isinstance(value, str) else json.dumps(value) for name, value in rest.items()}
        )
        return method, f"{path}?{query}" if query else path, ""
    return method, path, json.dumps(rest)


@dataclass
class Ai:
    id: str
    key: str

    def http(self, method, path, body="", headers=None):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        return Client().generic(method, path, body, "application/json", headers=headers)

    def rest_response(self, name, /, **arguments):
        return self.http(*rest_request(name, arguments))

    def rest(self, name, /, **arguments):
        return self.rest_response(name, **arguments).json()

    def rpc(self, method, params=None, headers=None):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return self.http("POST", "/mcp", json.dumps(body), headers)

    def mcp(self, name, /, **arguments):
        reply = self.rpc("tools/call", {"name": name, "arguments": arguments}).json()
        return reply["result"]["structuredContent"] if "result" in reply else reply["error"]["data"]

    def tools(self):
        return [tool["name"] for tool in self.rpc("tools/list").json()["result"]["tools"]]

    def send(self, **changes):
        return self.mcp("mail_send_message", **MAIL | changes)

    def state(self, answer):
        return self.mcp("mail_get_pending_action", action_id=answer["action_id"])["result"]["state"]
