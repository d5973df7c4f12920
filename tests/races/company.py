"""One test's company on the shared instance, with its own mail server."""

import asyncio
import math
import secrets
from itertools import cycle

from apps.jobs.models import Job, JobState
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.journal.verifying import first_break
from apps.mailboxes.managing import add_mailbox
from apps.tenancy.scoping import within
from tests.ai import MAIL, rest_request
from tests.cast import actor, connect, let_alone, make_cast, signed_in
from tests.instance import wait_until
from tests.races.starting_line import race
from tests.races.visitor import Visitor
from tests.smtp import SmtpServer

DOORS = ("rest", "mcp")


class SlowServer(SmtpServer):
    """Lets `allowance` mails through, and keeps the next ones waiting until it is raised."""

    allowance = math.inf
    begun = 0

    async def handle_MAIL(self, *args):
        self.begun += 1
        turn = self.begun
        while turn > self.allowance:
            await asyncio.sleep(0.01)
        return await super().handle_MAIL(*args)

    def open_up(self):
        self.allowance = math.inf

    @property
    def recipients(self):
        return sorted(address for mail in list(self.received) for address in mail.recipients)


class Company:
    def __init__(self, instance, backstage, stack):
        self.instance, self.backstage, self._stack = instance, backstage, stack
        self.smtp = stack.enter_context(SlowServer())
        self.cast = backstage(make_cast, f"acme-{secrets.token_hex(4)}")
        self.id = self.cast.company.id
        backstage(add_mailbox, actor(self.cast.admin), address="hello@acme.example", server=self.smtp.settings)
        self.calls_to_journal = 0
        self._http = self.visitor()

    def connect(self, *, alone=False, cap=None):
        ai = self.backstage(connect, self.cast)
        if alone:
            self.backstage(let_alone, self.cast, ai, cap=cap)
        return ai

    def visitor(self, member=None, headers=None):
        cookies = self.backstage(_session_cookie, member) if member else None
        return self._stack.enter_context(Visitor(self.instance, cookies, headers))

    def request(self, ai, door, name, arguments, headers=None):
        self.calls_to_journal += 1
        headers = {"Authorization": f"Bearer {ai.key}", "Content-Type": "application/json", **(headers or {})}
        if door == "rest":
            method, path, body = rest_request(name, arguments)
            return self._http.build_request(method, path, content=body, headers=headers)
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self._http.build_request("POST", "/mcp", json=call, headers=headers)

    def call(self, ai, name, arguments, door="mcp", headers=None):
        return answer(self._http.send(self.request(ai, door, name, arguments, headers)))

    def send(self, ai, **changes):
        return self.call(ai, "mail_send_message", MAIL | changes)

    def requests(self, ais, name, arguments):
        """One for each set of arguments, with every AI using both doors in turn."""
        callers = cycle([(ai, door) for ai in ais for door in DOORS])
        return [self.request(*next(callers), name, each) for each in arguments]

    def race(self, ais, name, arguments):
        return [answer(reply) for reply in race(self.instance, self.requests(ais, name, arguments))]

    def rows(self, model, **filters):
        return self.backstage(_rows, self.id, model, filters)

    def delivered(self):
        """Who received a mail, once nothing more can leave."""
        wait_until(lambda: not self.rows(Job, kind="mail", state__in=[JobState.QUEUED, JobState.SENDING]))
        return self.smtp.recipients

    def check_journal(self):
        assert self.backstage(first_break, self.id) is None
        assert len(self.rows(Entry, event=Event.CALL)) == self.calls_to_journal


def answer(reply):
    body = reply.json()
    if "jsonrpc" not in body:
        return body
    return body["result"]["structuredContent"] if "result" in body else body["error"]["data"]


def outcome(answer):
    return answer.get("code", answer["status"])


def addresses(count):
    return [f"client-{number:03}@example.com" for number in range(count)]


def mails(count):
    return [MAIL | {"to": [address]} for address in addresses(count)]


def _session_cookie(member):
    return {name: cookie.value for name, cookie in signed_in(member).cookies.items()}


def _rows(company_id, model, filters):
    with within(company_id):
        return list(model.objects.filter(**filters))
