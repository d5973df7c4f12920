from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.journal.mentions import addresses_in
from apps.journal.models import Mention
from apps.mail.models import Message
from tests.cast import connect, let_alone, run_jobs
from tests.console.daily import click, see
from tests.gate.support import clock, people, send_on_screen

__all__ = ["clock"]


def found(member, **query):
    return [(line.entry.event, line.entry.action_id) for line in see(member, "journal", **query).context["lines"]]


def test_the_journal_is_searched_by_recipient_in_any_case_or_spacing(acme, ai):
    asked = ai.send(to=["Zoe@example.com", "other@example.com"])["action_id"]
    ai.send(to=["chloe.zoe@example.com"])
    for typed in ("zoe@example.com", "  ZOE @ Example.COM ", "Zoé <zoe@example.com>", "mailto:zoe@example.com"):
        assert found(acme.compliance, q=typed) == [("call", asked)]
    assert found(acme.compliance, q="zoe@example.com", kind="refusals") == []


def test_a_search_shows_only_what_the_reader_may_see(acme, ai, outsider):
    ai.send()
    own = connect(acme, acme.user).send()["action_id"]
    assert found(acme.user, q="client@example.com") == [("call", own)]
    assert len(found(acme.compliance, q="client@example.com")) == 2
    assert found(outsider.admin, q="client@example.com") == []


def test_a_message_id_leads_to_its_action_before_it_leaves_and_once_it_is_deleted(acme, ai):
    asked = ai.send(to=people(3))["action_id"]
    click(acme.admin, asked, "approve")
    message_id = Message.objects.earliest("id").id
    header = ai.mcp("mail_get_message", message_id=message_id)["result"]["internet_id"]
    assert found(acme.compliance, q=header) == [("click", asked), ("call", asked)]
    run_jobs()
    click(acme.admin, ai.mcp("mail_delete_message", message_id=message_id)["action_id"], "approve")
    assert not Message.objects.filter(pk=message_id).exists()
    for typed in (header, header.strip("<>"), f"Message-ID: {header}"):
        assert found(acme.compliance, q=typed)[2:] == [("outcome", asked), ("click", asked), ("call", asked)]


def test_searches_and_dates_are_paged_and_days_are_the_companys(clock, acme, ai):
    let_alone(acme, ai)
    noon = [ai.send(subject=str(number))["action_id"] for number in range(52)]
    clock.shift(timedelta(hours=12, minutes=1))
    after_midnight = send_on_screen(acme.admin)["action_id"]
    assert {action for _event, action in found(acme.admin, first_day="2027-01-13")} == {after_midnight}
    assert found(acme.admin, first_day="2027-01-14") == found(acme.admin, last_day="2027-01-11") == []
    query = {"q": "client@example.com", "last_day": "2027-01-12"}
    cursor = see(acme.admin, "journal", **query).context["page"].next_cursor
    both = found(acme.admin, **query) + found(acme.admin, **query, cursor=cursor)
    assert [action for _event, action in both] == noon[::-1]


def test_a_bad_search_says_what_to_fix(acme):
    days = ["soon", "0001-01-01", "9999-12-31"]
    bad = [{"q": "zoe"}, {"q": "a" * 5000}, *({"last_day": day} for day in days)]
    for query in [*bad, {"first_day": "2027-01-02", "last_day": "2027-01-01"}]:
        assert see(acme.admin, "journal", **query).context["form"].errors


def test_a_plain_read_writes_nothing_to_the_index_and_the_index_holds_no_address(acme, ai):
    send_on_screen(acme.admin)
    message_id = Message.objects.get().id
    with CaptureQueriesContext(connection) as made:
        assert ai.mcp("mail_get_message", message_id=message_id)["status"] == "done"
    assert not any("journal_mention" in query["sql"] for query in made)
    assert {len(bytes.fromhex(key)) for key in Mention.objects.values_list("key", flat=True)} == {16}


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ("Write to\nZoe@example.com.", True),
        ("'zoe@example.com'", True),
        ("https://example.org/?to=zoe@example.com&a=1", True),
        ("550 <zoe@example.com>: unknown", True),
        ("o'zoe@example.com", False),
        ("zoe@example.com.au", False),
    ],
)
def test_an_address_is_recognised_inside_a_text(text, is_named):
    assert ("zoe@example.com" in addresses_in({"text": [text]})) == is_named
