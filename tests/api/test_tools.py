"""What a model meets."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from apps.api.tools import tool_of
from apps.gate.deciding import reject
from apps.gate.operation import OPERATIONS, Change
from apps.gate.stopping import stop
from tests.cast import actor, connect


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_a_tool_says_when_to_use_it_what_it_costs_and_whether_it_may_wait(operation):
    tool = tool_of(operation)
    governed = isinstance(operation, Change) and operation.product
    wanted = ["Use it", "Costs", "may wait"] if governed else ["Use it", "Free and immediate"]
    assert [words for words in wanted if words not in tool["description"]] == []
    arguments = tool["inputSchema"]["properties"]
    assert [name for name, schema in arguments.items() if not {"description", "type"} <= set(schema)] == []


def test_the_list_of_every_tool_stays_under_60_kb(acme):
    listed = connect(acme, acme.admin).rpc("tools/list")
    assert len(listed.json()["result"]["tools"]) == len(OPERATIONS)
    assert len(listed.content) < 60_000


def test_one_call_follows_all_of_a_connections_own_actions_even_under_a_stop(acme, ai):
    with time_machine.travel(timezone.now() - timedelta(hours=73)):
        expired = ai.send(text="Long ago")
    rejected, waiting = ai.send(text="One"), ai.send(text="Two")
    connect(acme).send(text="Another connection's")
    reject(actor(acme.admin), rejected["action_id"], "Too curt")
    stop(actor(acme.admin), "company")

    listed = [(each["action_id"], each["state"], each["reason"]) for each in ai.mcp("list_actions")["result"]["items"]]
    unfinished = ai.rest("list_actions", unfinished=True)["result"]["items"]

    assert listed == [
        (waiting["action_id"], "pending", ""),
        (rejected["action_id"], "rejected", "Too curt"),
        (expired["action_id"], "expired", ""),
    ]
    assert [(each["about"], each["approval_url"]) for each in unfinished] == [
        ("client@example.com · Your order", waiting["approval_url"])
    ]
