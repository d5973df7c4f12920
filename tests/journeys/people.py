"""People in a browser, and the official MCP client, against a real instance."""

import json
from base64 import b32decode

import httpx2
from django_otp.oath import TOTP
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.browser import run_async


def add_sample(instance, *options):
    return json.loads(instance.command("demo", "--json", *options))


class Person:
    """Signs in with their password and second factor, in a browser of their own."""

    def __init__(self, browser, instance, credentials):
        self.instance = instance
        self.credentials = credentials
        self.page = browser.new_page(locale="en-GB", base_url=instance.url)
        self.page.set_default_timeout(20_000)
        self._last_step = -1

    def sign_in(self, url="/"):
        self.page.goto(url)
        self.page.fill("[name=login]", self.credentials["email"])
        self.page.fill("[name=password]", self.credentials["password"])
        self.press("Sign in")
        self.type_code()
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        return self

    def press(self, label):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=label).click()

    def type_code(self):
        """A code works once, so a third within 30 seconds needs the server to forget, or the test to wait."""
        codes = TOTP(b32decode(self.credentials["totp_secret"]))
        if codes.t() <= self._last_step:
            codes.drift = 1
        if codes.t() <= self._last_step:
            self.instance.python("from apps.accounts.models import *; Authenticator.objects.update(last_step=-1)")
        self._last_step = codes.t()
        self.page.fill("[autocomplete=one-time-code]", f"{codes.token():06}")

    def accept_warning(self):
        self.page.check("[name=ticked]")
        self.page.fill("[name=typed_name]", "Sample Admin")
        self.type_code()
        self.press("Accept these changes")

    def sees(self, text):
        self.page.get_by_text(text).first.wait_for()


class Assistant:
    def __init__(self, instance, key, mode="auto"):
        self.url, self.key, self.mode = f"{instance.url}/mcp", key, mode

    def call(self, name, /, **arguments):
        return run_async(self._call(name, arguments)).structured_content

    def state(self, answer):
        return self.call("mail_get_pending_action", action_id=answer["action_id"])["result"]["state"]

    async def _call(self, name, arguments):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {self.key}"}) as http,
            Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
        ):
            return await client.call_tool(name, arguments)
