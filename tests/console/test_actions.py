from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from apps.gate.models import Action
from apps.gate.stopping import stop
from apps.jobs.models import Job, JobState
from apps.mail.operations.send import SendMessage
from apps.mailboxes.managing import change_mailbox
from apps.mailboxes.models import SandboxMail
from apps.mailboxes.senders import sender
from tests.cast import actor, connect, let_alone, run_jobs
from tests.console.daily import click, end_job, first_job, queries, see, state_of

TWO = ["ann@example.com", "bob@example.com"]


@pytest.fixture
def asked(ai):
    return ai.send(to=TWO)["action_id"]


@pytest.fixture
def queued(acme, asked):
    click(acme.developer, asked, "approve")
    return asked


def test_the_card_shows_every_argument_uncut_with_nothing_hidden(acme, ai):
    text = "<b>Pay</b>\u202e " + "long " * 5000 + "end"
    card = see(acme.developer, "action", ai.send(to=TWO, text=text)["action_id"]).text
    assert card.count('&lt;b&gt;Pay&lt;/b&gt;<mark class="unseen">U+202E</mark> ' + "long " * 5000 + "end") == 2
    for told in ("mail_send_message", "Assistant, for acme developer", "settings ask for a click", "Send 2 mails"):
        assert told in card


@pytest.mark.parametrize(
    ("role", "status", "decides"),
    [("admin", 200, True), ("developer", 200, True), ("compliance", 200, False), ("user", 404, False)],
)
def test_only_those_who_may_decide_get_buttons_that_work(acme, asked, role, status, decides):
    member = acme.member(role)
    card = see(member, "action", asked)
    assert (card.status_code, 'name="decision"' in card.text) == (status, decides)
    assert (asked in see(member, "approvals").text) == (status == 200)
    assert card.context["waiting_count"]() == decides
    click(member, asked, "approve")
    assert state_of(asked) == ("queued" if decides else "pending")


def test_another_company_sees_and_decides_nothing(asked, outsider):
    assert see(outsider.admin, "action", asked).status_code == 404
    assert click(outsider.admin, asked, "approve").status_code == 404
    assert asked not in see(outsider.admin, "approvals").text
    assert state_of(asked) == "pending"


def test_a_queued_card_refreshes_for_a_while_and_then_tells_the_outcome(acme, queued):
    assert see(acme.developer, "action", queued)["Refresh"] == "2"
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        assert "Refresh" not in see(acme.developer, "action", queued)
    run_jobs()
    card = see(acme.developer, "action", queued)
    assert "Refresh" not in card
    for told in ("It was carried out", "developer@acme.example", "IP address 127.0.0.1", "Open the sandbox"):
        assert told in card.text


def test_a_second_click_is_answered_calmly_and_sends_nothing_more(acme, queued):
    again = click(acme.admin, queued, "approve")
    assert (again.status_code, "Nothing was changed" in again.text) == (200, True)
    run_jobs()
    assert SandboxMail.objects.count() == 2


def test_a_rejection_shows_its_reason_as_text(acme, asked):
    assert "Reason given: “&lt;i&gt;No”" in click(acme.developer, asked, "reject", reason="<i>No").text
    assert state_of(asked) == "rejected"


@pytest.mark.parametrize(
    "fields", [{"decision": "do"}, {"decision": ""}, {"reason": "a\0"}, {"reason": "a" * 1001}, {"job": "\0"}]
)
def test_a_bad_form_decides_nothing(acme, asked, fields):
    assert "There is a problem" in click(acme.developer, asked, **{"decision": "reject"} | fields).text
    assert state_of(asked) == "pending"


def test_a_tick_is_needed_to_approve(acme, asked, monkeypatch):
    monkeypatch.setattr(SendMessage, "tick", "I read it")
    refused = click(acme.developer, asked, "approve", reason="kept").text
    assert ("Tick “I read it” to approve" in refused, "kept</textarea>" in refused) == (True, True)
    assert "Ticked “I read it”" in click(acme.developer, asked, "approve", ticked="on").text


def test_the_deadline_shows_before_any_job_has_marked_it(acme, asked):
    Action.objects.update(expires_at=timezone.now())
    card = see(acme.developer, "action", asked).text
    assert ("Nobody decided in time" in card, 'name="decision"' in card) == (True, False)
    assert asked not in see(acme.developer, "approvals").text


def test_a_stale_action_says_that_nothing_was_done(acme, asked):
    change_mailbox(actor(acme.admin), sender().id, address="other@acme.example", name="Other")
    assert "changed after the request" in click(acme.developer, asked, "approve").text


def test_a_stop_is_told_to_whoever_approves(acme, ai, asked):
    stop(actor(acme.admin), ai.id)
    assert "It cannot be approved for now" in click(acme.developer, asked, "approve").text
    assert state_of(asked) == "pending"


def test_queued_work_can_be_cancelled(acme, queued):
    assert 'value="cancel"' in see(acme.developer, "action", queued).text
    assert 'value="cancel"' not in click(acme.developer, queued, "cancel").text
    assert state_of(queued) == "cancelled"


def test_a_batch_that_partly_failed_is_not_shown_as_plainly_done(acme, queued):
    end_job(first_job(queued), JobState.FAILED, "smtp_recipient_refused", "550 <b>No such user")
    run_jobs()
    card = see(acme.developer, "action", queued).text
    for told in ("Done in part", "refused this recipient", "550 &lt;b&gt;No such user"):
        assert told in card


@pytest.mark.parametrize(("decision", "settled"), [("happened", "done"), ("did_not_happen", "failed")])
def test_a_person_settles_an_unknown_job(acme, queued, decision, settled):
    job = first_job(queued)
    end_job(job, JobState.UNKNOWN, "worker_lost")
    run_jobs()
    assert queued in see(acme.developer, "approvals").text
    assert f'name="job" value="{job.id}"' in see(acme.developer, "action", queued).text
    assert 'name="job"' not in see(acme.compliance, "action", queued).text
    click(acme.developer, queued, decision, job=job.id)
    assert Job.objects.get(pk=job.id).state == settled


@pytest.mark.parametrize(("role", "linked"), [("admin", True), ("compliance", True), ("developer", False)])
def test_an_action_that_ran_alone_names_its_acceptances(acme, ai, role, linked):
    acceptance = let_alone(acme, ai)
    card = see(acme.member(role), "action", ai.send()["action_id"]).text
    assert acceptance.id in card
    assert (reverse("acceptance", args=[acceptance.id]) in card) == linked


def test_approvals_come_by_deadline_in_a_fixed_number_of_queries(acme, ai, asked):
    before = queries(acme.admin, "approvals")
    urgent = connect(acme, acme.user).send()["action_id"]
    Action.objects.filter(pk=urgent).update(expires_at=timezone.now() + timedelta(hours=1))
    listed = see(acme.admin, "approvals").text
    assert listed.index(urgent) < listed.index(asked)
    assert queries(acme.admin, "approvals") == before


def test_enter_in_a_field_does_not_approve(acme, asked, request, monkeypatch):
    monkeypatch.setattr(SendMessage, "tick", "I read it")
    card = see(acme.developer, "action", asked).text
    page = request.getfixturevalue("page")
    page.set_content(card)
    page.evaluate("sent = []; onsubmit = event => { event.preventDefault(); sent.push(event.submitter) }; 0")
    page.get_by_label("I read it").check()
    page.get_by_label("I read it").press("Enter")
    page.get_by_label("Reason").press("Enter")
    page.get_by_role("button", name="Reject").click()
    assert page.evaluate("sent.filter(by => by.formMethod != 'dialog').map(by => by.value)") == ["reject"]
