"""What to paste into a terminal or an MCP client."""

import json
import shlex
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

PLACEHOLDER_KEY = "YOUR_KEY"


class Snippet(NamedTuple):
    title: str
    label: str
    text: str


def mcp_url() -> str:
    return f"{settings.PUBLIC_URL}/mcp"


def snippets(key: str, *, with_mail: bool) -> list[Snippet]:
    url = mcp_url()
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {key}"}}
    claude = f"claude mcp add --transport http gardefou {shlex.quote(url)} --header {_authorization(key)}"
    terminal = _("Paste into a terminal")
    found = [
        Snippet("Claude Code", terminal, claude),
        Snippet(_("Cursor and most MCP clients"), "mcp.json", _configuration("mcpServers", server)),
        Snippet("VS Code", ".vscode/mcp.json", _configuration("servers", server)),
        Snippet(_("Check the key with curl"), terminal, _curl("whoami", key)),
    ]
    return found + [Snippet(_("Ask to send a mail with curl"), terminal, curl_send(key))] * with_mail


def curl_send(key: str) -> str:
    mail = {"to": ["client@example.com"], "subject": _("Hello"), "text": _("A first mail through Gardefou.")}
    body = shlex.quote(json.dumps(mail, ensure_ascii=False))
    return f"{_curl('mail/messages', key)} -H 'Content-Type: application/json' -d {body}"


def _curl(path: str, key: str) -> str:
    return f"curl {shlex.quote(f'{settings.PUBLIC_URL}/api/v1/{path}')} -H {_authorization(key)}"


def _authorization(key: str) -> str:
    return f'"Authorization: Bearer {key}"'


def _configuration(section: str, server: dict[str, Any]) -> str:
    return json.dumps({section: {"gardefou": server}}, indent=2)
