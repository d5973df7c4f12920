"""Each entry that a change writes is made to fail in turn, and the database must be as it was."""

from contextlib import suppress

import pytest
from django.db import OperationalError

from apps.gate.operation import OPERATIONS
from tests.generated.calls import CHANGES, DOORS, call, example_of
from tests.generated.examples import CHANGE_NOTHING, PERSONAL
from tests.generated.pages import PAGES, every_page
from tests.generated.tables import snapshot, tables_of, undone, watching

# A code is used up before the change begins, so that no failure lets it work twice.
BESIDE_THE_CHANGE = {"django_session", "accounts_authenticator.last_step"}
# A test mail leaves before its result can be told.
OUTSIDE_EFFECTS = {"mailboxes:test": {"mailboxes_sandboxmail"}}


class Journal:
    def __init__(self, failing_at=0):
        self.failing_at, self.entries = failing_at, 0

    def __call__(self, statement):
        if "INSERT INTO journal_entry" in statement:
            self.entries += 1
            if self.entries == self.failing_at:
                raise OperationalError("The disk is full.")


def break_each_entry(change, ignoring=BESIDE_THE_CHANGE):
    """Returns the tables that `change` touches when all goes well, and how many entries it then writes."""
    before, working = snapshot(ignoring), Journal()
    with undone(), watching(working):
        change()
        touched = tables_of(snapshot(ignoring) ^ before)
    for number in range(1, working.entries + 1):
        with undone(), watching(Journal(number)):
            with suppress(OperationalError):
                answer = change()
                assert answer["code"] == "unavailable" if isinstance(answer, dict) else answer.status_code >= 500
            assert not tables_of(snapshot(ignoring) ^ before), f"Entry {number} of {working.entries} failed."
    return touched, working.entries


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("operation", CHANGES)
def test_an_operation_changes_nothing_without_its_entry(ours, operation, door):
    touched, entries = break_each_entry(lambda: call(ours, door, operation))
    assert "gate_action" in touched
    assert entries


@pytest.mark.parametrize("operation", [name for name in CHANGES if OPERATIONS[name].product])
def test_an_operation_neither_waits_nor_is_approved_without_its_entry(ours, operation):
    def ask():
        return ours.ai.mcp(operation, **ours.fill(example_of(operation)), ask_approval=True)

    assert break_each_entry(ask)[1]
    card = PAGES["action approve"].using(path={"action_id": ask()["action_id"]})
    card = card.using(fields=card.use.fields | {"ticked": "on"})
    assert "gate_click" in break_each_entry(lambda: card.post(ours))[0]


@every_page
def test_a_form_changes_nothing_without_its_entry(ours, page):
    has_form = page.form(ours) is not None
    ignoring = BESIDE_THE_CHANGE | OUTSIDE_EFFECTS.get(page.route, set())
    touched, entries = break_each_entry(lambda: page.post(ours), ignoring)
    if page.route in CHANGE_NOTHING:
        assert not touched
    elif has_form or page.use.fields:
        assert touched, f'Say how to fill in "{page}" in USES, in tests/generated/examples.py.'
    assert entries or not touched or page.route in PERSONAL, f"{touched} changed, and the journal says nothing."
