"""A read is counted and journaled in one statement on PostgreSQL, and under the lock otherwise. Both tell the same."""

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from apps.journal import writing
from apps.journal.models import Entry
from apps.journal.verifying import first_break
from apps.tenancy.models import Company

pytestmark = pytest.mark.usefixtures("clock")


def statements(ai):
    with CaptureQueriesContext(connection) as captured:
        assert ai.mcp("mail_list_messages")["status"] == "done"
    return [query["sql"] for query in captured if "SAVEPOINT" not in query["sql"]]


@pytest.mark.postgresql
def test_a_read_takes_three_statements(ai):
    statements(ai)
    assert len(statements(ai)) == 3


@pytest.mark.postgresql
def test_a_read_takes_the_lock_when_another_process_has_moved_the_head(acme, ai):
    statements(ai)
    stale = writing._memory(acme.company.id).head
    statements(ai)
    writing._memory(acme.company.id).head = stale

    assert len(statements(ai)) > 3
    assert (Entry.objects.filter(event="call").count(), first_break(acme.company.id)) == (3, None)
    assert ai.mcp("whoami")["result"]["calls_left_today"] == 2997


def test_the_read_after_the_last_one_allowed_gives_no_result(ai):
    Company.objects.update(calls_per_minute=3)
    answers = [ai.mcp("mail_list_messages") for _ in range(5)]
    assert ["result" in answer for answer in answers] == [True, True, True, False, False]


def test_a_read_that_cannot_be_journaled_gives_no_result_and_is_not_counted(ai):
    def refuse_entries(execute, statement, *rest):
        if "INSERT INTO journal_entry" in statement:
            raise OperationalError("The disk is full.")
        return execute(statement, *rest)

    statements(ai)
    with connection.execute_wrapper(refuse_entries):
        answer = ai.rest("mail_list_messages")

    assert (answer["code"], "result" in answer) == ("unavailable", False)
    assert ai.mcp("whoami")["result"]["calls_left_today"] == 2999
