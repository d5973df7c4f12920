"""A client program and a member's browser, through the real endpoints."""

import base64
import hashlib
import secrets
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.conf import settings
from django.test import Client

from tests.ai import Ai
from tests.cast import signed_in

CALLBACK = "https://assistant.example/callback"


def register(ip="127.0.0.1", **changes):
    metadata = {"client_name": "Assistant", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
    return Client(REMOTE_ADDR=ip).post("/oauth/register", metadata | changes, "application/json")


def challenge_of(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


def answer_in(url):
    return dict(parse_qsl(urlsplit(url).query))


def given(values):
    return {name: value for name, value in values.items() if value is not None}


class Forms(HTMLParser):
    """What each form that a page posts to itself would send untouched."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "form":
            self.fields = {}
            self.found += [] if "action" in has else [self.fields]
        elif tag == "input" and (has["type"] not in ("checkbox", "radio") or "checked" in has):
            self.fields[has["name"]] = has.get("value", "on" if "checked" in has else "")


def form_with(name, response):
    return next(fields for fields in Forms(response.text).found if name in fields)


@dataclass
class App:
    client_id: str
    redirect_uri: str = CALLBACK
    resource: str | None = field(default_factory=lambda: f"{settings.PUBLIC_URL}/mcp")
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48))
    # How it proves who it is at the token endpoint.
    proof: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)

    @classmethod
    def registered(cls, **metadata):
        registration = register(**metadata).json()
        return cls(registration["client_id"], registration["redirect_uris"][0])

    def url(self, **changes):
        query = {
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "response_type": "code",
            "state": "a b&c",
            "code_challenge": challenge_of(self.verifier),
            "code_challenge_method": "S256",
            "resource": self.resource,
        }
        return f"/oauth/authorize?{urlencode(given(query | changes), doseq=True)}"

    def consent(self, browser, fields=None, *, form="connection_id", **query):
        url = self.url(**query)
        return browser.post(url, form_with(form, browser.get(url)) | {"decision": "allow"} | (fields or {}))

    def code(self, member, **options):
        return answer_in(self.consent(signed_in(member), **options)["Location"])["code"]

    def post(self, path, **fields):
        body = urlencode(given({"client_id": self.client_id, "resource": self.resource} | self.proof | fields))
        return Client().post(path, body, "application/x-www-form-urlencoded", headers=self.headers)

    def exchange(self, code, **changes):
        fields = {"grant_type": "authorization_code", "code_verifier": self.verifier, "redirect_uri": self.redirect_uri}
        return self.post("/oauth/token", code=code, **fields | changes)

    def refresh(self, tokens, **changes):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def connect(self, member, **options):
        return self.exchange(self.code(member, **options)).json()

    def finish(self, response):
        return self.exchange(answer_in(response["Location"])["code"]).json()


def ai_of(tokens):
    return Ai("", tokens["access_token"])


def works(tokens):
    return ai_of(tokens).rpc("tools/call", {"name": "whoami"}).status_code == 200
