"""Each official MCP client is given the bare address, and a person connects it in Chromium. Every part is real."""

import contextlib
import json
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.ai import MAIL
from tests.instance import PATIENCE, Instance
from tests.journeys.people import Person, add_sample

TESTS = Path(__file__).resolve().parents[1]
EXPIRE_ACCESS_TOKENS = """
    from django.utils import timezone
    from apps.oauth.models import Token
    from apps.tenancy.scoping import across_companies

    with across_companies():
        print(Token.objects.filter(connection_id={!r}).update(access_expires_at=timezone.now()))
"""


class App:
    """A client in a process of its own, which keeps its tokens from one call to the next."""

    def __init__(self, process):
        self.process = process

    def ask(self, name, /, **arguments):
        self.process.stdin.write(json.dumps({"name": name, "arguments": arguments}).encode() + b"\n")
        return self.hear()

    def hear(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "The client says nothing."
        line = self.process.stdout.readline()
        assert line, "The client has ended."
        return json.loads(line)

    def call(self, name, /, **arguments):
        said = self.ask(name, **arguments)
        assert "answer" in said, "The client wants a person to sign in again."
        return said["answer"]


@contextlib.contextmanager
def running(command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield App(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def instance():
    with Instance() as instance:
        yield instance


@pytest.fixture(scope="module")
def members(instance):
    return add_sample(instance)["members"]


@pytest.fixture
def python_app(instance):
    with running([sys.executable, "-P", TESTS / "conformance" / "oauth_client.py", f"{instance.url}/mcp"]) as app:
        yield app


@pytest.fixture
def typescript_app(node, instance):
    with running(node.command(TESTS / "node" / "oauth_client.ts", f"{instance.url}/mcp")) as app:
        yield app


def ask_to_send(browser, instance, app, credentials):
    """The person signs in from the address that the client opens, and ticks the one sensitive scope."""
    person = Person(browser, instance, credentials).sign_in(app.ask("whoami")["open"])
    person.sees("a program on this computer")
    tick = person.page.get_by_role("group", name="Mail").get_by_label("Send mails")
    assert not tick.is_checked()
    tick.check()
    with person.page.expect_navigation():
        person.page.click("[name=decision][value=allow]")
    return person


def outlives_its_token_but_not_its_connection(instance, app, person, connection_id):
    assert instance.python(EXPIRE_ACCESS_TOKENS.format(connection_id)).strip() == "1"
    assert app.call("whoami")["result"]["connection_id"] == connection_id

    person.page.goto(f"/connections/{connection_id}/")
    person.page.get_by_role("link", name="Revoke").click()
    person.press("Revoke the connection")
    assert "open" in app.ask("whoami")


def test_an_admin_connects_the_typescript_client_and_lets_it_ask_to_send(typescript_app, browser, instance, members):
    app = typescript_app
    admin = ask_to_send(browser, instance, app, members["admin"])
    admin.page.check("[name=ticked]")
    admin.page.fill("[name=typed_name]", "Sample Admin")
    admin.type_code()
    admin.press("Accept and connect")

    identity = app.hear()["answer"]["result"]
    assert (identity["role"], identity["connection_name"]) == ("admin", "TypeScript client")
    assert app.call("mail_send_message", **MAIL)["status"] == "pending_human_confirmation"
    outlives_its_token_but_not_its_connection(instance, app, admin, identity["connection_id"])


def test_a_user_connects_the_python_client_at_once_but_cannot_let_it_send(python_app, browser, instance, members):
    app = python_app
    user = ask_to_send(browser, instance, app, members["user"])

    identity = app.hear()["answer"]["result"]
    assert (identity["role"], identity["connection_name"]) == ("user", "Python client")
    assert app.call("mail_list_messages")["status"] == "done"
    assert app.call("mail_send_message", **MAIL)["code"] == "scope_missing"
    outlives_its_token_but_not_its_connection(instance, app, user, identity["connection_id"])
