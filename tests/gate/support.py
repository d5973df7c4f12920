"""Short ways to act and to look, shared by the tests of the gate and of the apps under it."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import time_machine

from apps.core.refusal import Refusal
from apps.gate.models import Action
from apps.gate.operation import OPERATIONS
from apps.gate.performing import perform
from apps.gate.stopping import resume
from apps.grants.changing import change_settings
from apps.journal.models import Entry
from apps.mailboxes.models import SandboxMail
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Company
from tests.ai import MAIL
from tests.cast import actor
from tests.second_factor import enrol, fresh_code

NOON_IN_PARIS = datetime(2027, 1, 12, 11, tzinfo=UTC)


@pytest.fixture
def clock():
    """Time stands still at noon in Paris, until the test moves it."""
    with time_machine.travel(NOON_IN_PARIS, tick=False) as traveller:
        yield traveller


@contextmanager
def refused(code):
    with pytest.raises(Refusal) as raised:
        yield raised
    assert raised.value.code == code


def as_connection(member, ai):
    return Actor(member.company_id, member.id, ai.id, Door.MCP, "198.51.100.4")


def send_on_screen(member, **changes):
    return perform(actor(member), OPERATIONS["mail_send_message"], MAIL | changes).body()


def people(count, prefix="client"):
    return [f"{prefix}{number}@example.com" for number in range(count)]


def action_of(answer):
    return Action.objects.get(pk=answer["action_id"])


def delivered():
    return sorted(SandboxMail.objects.values_list("recipient", flat=True))


def entries(**filters):
    return list(Entry.objects.filter(**filters).order_by("seq"))


def left(ai, scope="mail:send"):
    """What is left of today's cap: the product's, then the connection's."""
    (rule,) = (rule for rule in ai.mcp("whoami")["result"]["rules"] if rule["scope"] == scope)
    return rule["policy"]["left_today"], rule["connection"]["left_today"]


def tighten(member, target, settings):
    return change_settings(actor(member), {target: settings})


def resume_as(member, target):
    enrol(member.user)
    resume(actor(member), target, fresh_code(member.user))


def set_company(cast, **fields):
    Company.objects.filter(pk=cast.company.id).update(**fields)
