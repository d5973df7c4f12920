from itertools import product

import pytest
from django.utils.html import escape

from apps.console.lines import lines
from apps.core.refusal import Code
from apps.gate import reading
from apps.gate.access import visible_entries
from apps.gate.answer import Status
from apps.gate.models import Decision, State
from apps.gate.stopping import stop
from apps.jobs.models import JobState
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.journal.models import Entry
from apps.journal.writing import lock, record
from apps.tenancy.roles import Role
from tests.cast import actor, connect, let_alone, run_jobs
from tests.console.daily import click, end_job, first_job, queries, see

OUTCOMES = {
    Event.CALL: {*Status, "dry_run", *Code} - {Status.REFUSED},
    Event.CLICK: {*Decision.values, *Code},
    Event.OUTCOME: {*State.values, *JobState.values},
}
ACCESS = {"role": "user", "products": ["mail"]}


def sentences(member, name="journal", *args, **query):
    return [line.sentence for line in see(member, name, *args, **query).context["lines"]]


@pytest.fixture
def story(acme, ai):
    """Two members' AIs read, are refused and ask; an Admin decides."""
    for each in (ai, connect(acme, acme.user, name="Helper"), connect(acme, name="Second")):
        each.mcp("whoami")
        each.send(to=[])
        click(acme.admin, each.send()["action_id"], "approve")
    run_jobs()


@pytest.mark.parametrize("erased", [False, True])
def test_every_event_and_outcome_reads_as_words(acme, ai, erased):
    data = {"target": ai.id, "before": ACCESS, "after": ACCESS, **ACCESS}
    with lock(acme.company.id):
        for event in Event:
            for outcome in OUTCOMES.get(event, [""]):
                about = {"connection_id": ai.id, "operation": "mail_send_message", "outcome": outcome}
                record(
                    event, actor(acme.admin), data=data, details={"email": "a@b.test", "address": "c@d.test"}, **about
                )
    if erased:
        Entry.objects.update(details="", salt="")
    told = lines(acme.admin, list(Entry.objects.all()))
    for line in told:
        assert line.sentence.endswith(".")
        assert not any(sign in line.sentence for sign in ("_", "“”", "None"))
        assert (line.badge is not None) == (line.entry.event in OUTCOMES)
        assert not line.badge or str(line.badge.label) not in ("Refused", line.entry.outcome)
    assert any("(details erased)" in line.sentence for line in told) == erased
    for line in {line.entry.event: line for line in told}.values():
        assert escape(line.sentence) in see(acme.compliance, "journal-entry", line.entry.seq).text


def test_a_call_shows_what_became_of_its_action(acme, ai):
    asked = ai.send()["action_id"]
    click(acme.admin, asked, "reject", reason="Too early")
    listed = see(acme.developer, "journal").text
    for told in ("Assistant asked for “Send a mail”", "Sent for approval", "Now: Rejected", "Too early", asked):
        assert told in listed


def test_the_outcome_of_part_of_a_batch_says_how_much(acme, ai):
    asked = ai.send(to=["ann@example.com", "bob@example.com"])["action_id"]
    click(acme.admin, asked, "approve")
    end_job(first_job(asked), JobState.FAILED)
    run_jobs()
    listed = see(acme.developer, "journal").text
    for told in ("Failed: 1 of 2", "Done: 1 of 2", "Now: Done in part"):
        assert told in listed


def test_a_name_stays_text_on_every_page(acme, ai):
    odd = connect(acme, name='<u>"{{ 1 }}%s')
    waiting, held = odd.send()["action_id"], odd.send(subject="<u>")["action_id"]
    click(acme.admin, held, "approve")
    stop(actor(acme.admin), odd.id)
    pages = [["home"], ["approvals"], ["held-work"], ["journal"], ["stop"], ["resume"], ["action", waiting]]
    for where in [*pages, ["journal-entry", Entry.objects.latest("seq").seq]]:
        page = see(acme.admin, *where, target=odd.id).text
        assert ("&lt;u&gt;&quot;{{ 1 }}%s" in page, "<u>" in page) == (True, False)


def test_a_change_of_settings_is_spelt_out(acme, ai):
    let_alone(acme, ai, cap=300)
    assert "the daily cap goes from 200 mails to 300 mails" in see(acme.admin, "product-journal", "mail").text


def test_the_filters_sort_entries_by_kind_product_and_connection(acme, ai, story):
    assert sentences(acme.admin, kind="refusals", connection=ai.id) == ["Assistant asked for “Send a mail”."]
    assert sentences(acme.user, kind="changes") == [
        "Outcome of “Send a mail”.",
        "acme admin approved “Send a mail”.",
        "Helper asked for “Send a mail”.",
    ]
    assert "acme user got a key for “Helper”." in sentences(acme.user, kind="rights")
    assert sentences(acme.admin, "product-journal", "lead") == []


@pytest.mark.parametrize("merged", [1, 100])
def test_paging_gives_each_role_exactly_its_visible_entries(acme, ai, story, monkeypatch, merged):
    monkeypatch.setattr(reading, "MAX_MERGED", merged)
    for role, *values in product(Role.values, ["", "mail"], ["", ai.id], ["", *Kind.values]):
        member = acme.member(role)
        if member == acme.user and ai.id in values:
            continue
        filters = {name: each for name, each in zip(["product", "connection_id", "kind"], values, strict=True) if each}
        found, cursor = [], ""
        while cursor is not None:
            items, cursor = reading.journal_page(member, cursor, limit=4, **filters)
            found += items
        assert found == list(visible_entries(member).filter(**filters).order_by("-seq"))


def test_an_entry_shows_its_arguments_address_and_hash_to_those_who_may_see_it(acme, ai, outsider):
    ai.send(subject="<i>Hi\u200b")
    entry = Entry.objects.latest("seq")
    for member in (acme.admin, acme.developer, acme.compliance):
        page = see(member, "journal-entry", entry.seq).text
        for told in ('&lt;i&gt;Hi<mark class="unseen">U+200B', "127.0.0.1", entry.hash, "By MCP"):
            assert told in page
    for member in (acme.user, outsider.admin):
        assert see(member, "journal-entry", entry.seq).status_code == 404
        assert sentences(member) == []
        assert see(member, "journal", connection=ai.id).status_code == 404


@pytest.mark.parametrize(
    ("query", "status"),
    [({"cursor": "x"}, 400), ({"cursor": "9" * 30}, 400), ({"kind": "x"}, 404), ({"connection": "x" * 500}, 404)],
)
def test_a_bad_filter_is_no_error(acme, query, status):
    assert see(acme.user, "journal", **query).status_code == status


def test_an_unknown_product_or_entry_is_not_found(acme):
    assert see(acme.admin, "product-journal", "other").status_code == 404
    assert see(acme.admin, "journal-entry", "9" * 18).status_code == 404


@pytest.mark.parametrize("role", ["admin", "developer"])
def test_more_entries_cost_no_more_queries(acme, ai, request, role):
    ai.send()
    before = queries(acme.member(role), "journal")
    request.getfixturevalue("story")
    assert queries(acme.member(role), "journal") == before
