"""Operations that exist for one test only, to reach the parts of the gate that no product uses yet."""

import pytest
from django.db import connection
from django.urls import get_resolver
from pydantic import BaseModel

import apps.api.rest  # noqa: F401  The routes are built before any trial operation, which has none.
from apps.gate.arguments import ChangeArguments, Result
from apps.gate.operation import OPERATIONS, Change, Plan
from apps.gate.performing import perform
from apps.grants.models import Connection
from apps.grants.vocabulary import Effect
from tests.gate.support import as_connection


class TrialArguments(ChangeArguments):
    label: str = "first"
    units: int = 1


class Payload(BaseModel):
    label: str
    units: int
    content: str


class Made(Result):
    label: str


class Trial(Change[TrialArguments, Payload]):
    """A test changes its attributes to play the world changing."""

    title = "Trial"
    arguments = TrialArguments
    result = Made
    content = "as requested"
    credits = 0
    always_reviewed = False
    plan_refusal = None

    def __init__(self):
        self.ran = []

    def plan(self, call, arguments):
        if self.plan_refusal:
            raise self.plan_refusal
        content = call.prepared if self.prepares else self.content
        payload = Payload(label=arguments.label, units=arguments.units, content=content)
        return Plan(payload, arguments.units, self.credits, self.always_reviewed)

    def run(self, call, payload):
        self.ran.append(payload)
        self.while_running(call, payload)
        return Made(label=payload.label)

    def while_running(self, call, payload):
        pass

    def ask(self, ai, **arguments):
        return perform(as_connection(Connection.objects.get(pk=ai.id).member, ai), self, arguments).body()


def in_transaction():
    """Leaves out the one that wraps the whole test."""
    return any(not block._from_testcase for block in connection.atomic_blocks)


@pytest.fixture
def declare(monkeypatch):
    # The routes are built once, from the operations of that moment: they must not pick up a trial.
    assert get_resolver().url_patterns

    def declare(product="mail", effect="write", **attributes):
        name = f"{product}_trial_{effect}"
        operation = type(
            "Trial", (Trial,), {"name": name, "product": product, "effect": Effect(effect), **attributes}
        )()
        monkeypatch.setitem(OPERATIONS, name, operation)
        return operation

    return declare
