"""Gardefou's subjects. Django must be set up on the instance's database before this is imported."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any

from django.db.models import Model
from django.test import override_settings

from apps.console.demo import create_sample, sample_admin
from apps.gate.decision import MAX_WAITING
from apps.gate.models import Action, State
from apps.grants.accepting import accept_as_sample
from apps.grants.connections import create_with_key
from apps.grants.keys import key_id
from apps.grants.models import Connection
from apps.grants.standing import of_key
from apps.grants.vocabulary import MAX_CAP, SCOPES
from apps.jobs.models import Job, JobState
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.journal.verifying import first_break
from apps.mailboxes.models import SandboxMail
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company
from apps.tenancy.scoping import across_companies
from bench.calls import Test, http, rpc, tool
from bench.load import Call, Client, Wrong, drive
from bench.subject import CLIENTS, Subject, always
from tests.instance import wait_until
from tests.oauth.support import App

COMPANIES = 4
MAIL = {"to": ["client@example.com"], "subject": "Your order has shipped", "text": "It arrives on Tuesday. " * 10}


def rows(model: type[Model], **filters: Any) -> Callable[[], int]:
    def how_many() -> int:
        with across_companies():
            return model._default_manager.filter(**filters).count()

    return how_many


JOURNALED = {"journal entries": rows(Entry, event=Event.CALL)}


class Ours:
    def __init__(self, port: int) -> None:
        self.port = port
        self._numbers = count()

    def subjects(self) -> dict[str, Callable[[], Subject]]:
        reads = {"mcp": self.mcp, "oauth": self.oauth, "rest": self.rest}
        return reads | {"held": self.held, "alone": self.alone, "list": self.tools}

    def mcp(self) -> Subject:
        return Subject(self.port, readers(self.port, self.messages), JOURNALED)

    def oauth(self) -> Subject:
        messages = {_token_beside(key): answer for key, answer in self.messages.items()}
        return Subject(self.port, readers(self.port, messages), JOURNALED)

    def rest(self) -> Subject:
        calls = [
            Call(http(self.port, key, f"GET /api/v1/mail/messages/{answer['result']['id']}"), _equals(answer))
            for key, answer in self.messages.items()
        ]
        return Subject(self.port, [always(call) for call in calls], JOURNALED)

    def held(self) -> Subject:
        def waits(answer: Any) -> bool:
            return answer["status"] == "pending_human_confirmation" and answer["action_id"] in answer["approval_url"]

        callers = [self._sender(key, waits) for key in _new_companies()]
        stored = JOURNALED | {"pending actions": rows(Action, state=State.CANCELLED)}
        return Subject(self.port, callers, stored, MAX_WAITING // (CLIENTS // COMPANIES), _cancel_pending)

    def alone(self) -> Subject:
        def is_queued(answer: Any) -> bool:
            return answer["status"] == "queued" and len(answer["result"]["message_ids"]) == 1

        stored = JOURNALED | {"finished actions": rows(Action, state=State.DONE), "delivered mails": rows(SandboxMail)}
        # Few enough that the worker drains them within its deadline.
        return Subject(self.port, [self._sender(key, is_queued) for key in self.keys], stored, 200, _drain)

    def tools(self) -> Subject:
        def lists_mail(result: Any) -> bool:
            return {"mail_get_message", "mail_send_message"} <= {each["name"] for each in result["tools"]}

        keys = [_with_every_scope(key) for key in self.keys]
        return Subject(self.port, [always(rpc(self.port, key, "tools/list", {}, lists_mail)) for key in keys])

    @cached_property
    def keys(self) -> list[str]:
        """Of companies whose AI may send alone."""
        return _new_companies(send_cap=MAX_CAP)

    @cached_property
    def messages(self) -> dict[str, Any]:
        """For each key, the answer to reading one delivered mail."""
        answers = {}
        for key in self.keys:
            (message_id,) = self._ask(key, "mail_send_message", MAIL)["result"]["message_ids"]
            _drain()
            answers[key] = self._ask(key, "mail_get_message", {"message_id": message_id})
            read = answers[key]["result"]
            if (read["id"], read["text"], read["state"]) != (message_id, MAIL["text"], JobState.DONE):
                raise Wrong(f"The mail was read back as {read}.")
        return answers

    def _ask(self, key: str, name: str, arguments: dict[str, Any]) -> Any:
        answers = []

        def keep(answer: Any) -> bool:
            answers.append(answer)
            return True

        drive(self.port, [always(tool(self.port, key, name, arguments, keep))], 0, 1)
        return answers[0]

    def _sender(self, key: str, test: Test) -> Client:
        """Every mail differs, or the gate would answer it as a repeat."""
        return lambda: tool(self.port, key, "mail_send_message", MAIL | {"subject": f"No. {next(self._numbers)}"}, test)

    def verify_chains(self) -> None:
        for company_id in Company.objects.values_list("id", flat=True):
            if seq := first_break(company_id):
                raise Wrong(f"The journal of {company_id} breaks at entry {seq}.")


def readers(port: int, messages: dict[str, Any], **options: str) -> list[Client]:
    return [
        always(tool(port, key, "mail_get_message", {"message_id": answer["result"]["id"]}, _equals(answer), **options))
        for key, answer in messages.items()
    ]


def _equals(expected: Any) -> Test:
    return lambda answer: answer == expected


@override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"])  # Nobody signs in.
def _new_companies(send_cap: int | None = None) -> list[str]:
    return [create_sample(send_cap=send_cap)["key"] for _ in range(COMPANIES)]


@override_settings(ALLOWED_HOSTS=["testserver"])
def _token_beside(key: str) -> str:
    """The key's member goes through the consent screen."""
    with across_companies():
        member = Connection.objects.select_related("member__user").get(key_id=key_id(key)).member
    return App.registered().connect(member)["access_token"]


def _cancel_pending() -> None:
    with across_companies():
        Action.objects.filter(state=State.PENDING).update(state=State.CANCELLED)


def _drain() -> None:
    unfinished = rows(Job, kind="mail", state__in=[JobState.QUEUED, JobState.SENDING])
    wait_until(lambda: not unfinished())


def _with_every_scope(key: str) -> str:
    """A key of the Admin of this key's company."""
    standing = of_key(key)
    member = standing and sample_admin(standing.company_id)
    assert member
    admin = Actor(member.company_id, member.id)
    _, changed, admins_key = create_with_key(admin, "Every scope", dict.fromkeys(SCOPES, True))
    accept_as_sample(admin, changed.to_accept)
    return admins_key
