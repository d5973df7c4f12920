from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from apps.gate.deciding import approve
from apps.gate.models import Action
from apps.grants.changing import change_settings
from apps.mailboxes.managing import change_mailbox, remove_mailbox
from apps.tenancy.models import Company
from tests.cast import actor, connect, let_alone, loosen, run_jobs
from tests.smtp import DROP

MENTION = "This message was written by an artificial intelligence."


@pytest.fixture
def mailbox(acme, smtp):
    return smtp.add_mailbox(acme.admin)


@pytest.fixture
def ai(acme, mailbox):
    return connect(acme)


def body(received):
    return received.message.get_content().replace("\r\n", "\n").strip()


def test_an_approved_mail_leaves_once_for_each_recipient_as_it_was_read(acme, ai, smtp):
    asked = ai.send(to=["a@example.com", "b@example.com", "A@EXAMPLE.com"], subject="Livré", text="Été\n.\nFin")
    run_jobs()
    assert smtp.received == []
    approve(actor(acme.developer), asked["action_id"])
    run_jobs()
    run_jobs()
    assert sorted(each.recipients for each in smtp.received) == [["a@example.com"], ["b@example.com"]]
    for each in smtp.received:
        assert (each.message["To"], each.message["Subject"], body(each)) == (each.recipients[0], "Livré", "Été\n.\nFin")
        assert "AI-Disclosure" not in each.message
    assert ai.state(asked) == "done"


def test_a_mail_that_no_person_read_carries_the_mention_and_the_mark(acme, ai, smtp):
    let_alone(acme, ai)
    (message_id,) = ai.send()["result"]["message_ids"]
    run_jobs()
    (received,) = smtp.received
    assert body(received) == f"It has shipped.\n\n{MENTION}"
    assert received.message["AI-Disclosure"] == "mode=machine-generated"
    told = ai.mcp("mail_get_message", message_id=message_id)["result"]
    assert (told["state"], told["labelled_as_ai"], told["internet_id"]) == (
        "done",
        True,
        received.message["Message-ID"],
    )


def test_the_mention_is_in_the_companys_language(acme, ai, smtp):
    Company.objects.update(language="fr")
    let_alone(acme, ai)
    ai.send()
    run_jobs()
    assert "écrit par une intelligence artificielle" in body(smtp.received[0])


def test_a_plain_scripts_mail_is_not_labelled_and_meets_the_same_gate(acme, ai, smtp):
    loosen(acme.admin, {ai.id: {"plain_script": True}})
    assert ai.send(text="Waits")["status"] == "pending_human_confirmation"
    let_alone(acme, ai)
    ai.send()
    run_jobs()
    assert body(smtp.received[0]) == "It has shipped."
    assert "AI-Disclosure" not in smtp.received[0].message


def test_unlabelled_mail_holds_once_the_connection_is_no_longer_a_plain_script(acme, ai):
    declared = loosen(acme.admin, {ai.id: {"plain_script": True}})
    let_alone(acme, ai)
    sent = ai.send()
    assert declared.id in Action.objects.get().acceptance_ids
    change_settings(actor(acme.admin), {ai.id: {"plain_script": False}})
    assert ai.state(sent) == "held"


def test_the_same_recipients_in_another_order_or_case_are_the_same_request(ai):
    first = ai.send(to=["a@example.com", "b@example.com"])
    assert ai.send(to=["B@example.com", "a@example.com"])["action_id"] == first["action_id"]


def test_a_sender_changed_before_the_click_makes_the_request_stale(acme, ai, mailbox, smtp):
    asked = ai.send()
    change_mailbox(actor(acme.admin), mailbox.id, address="boss@acme.example", name="Boss", server=smtp.settings)
    assert approve(actor(acme.admin), asked["action_id"]).state == "stale"
    run_jobs()
    assert smtp.received == []


def test_a_sender_changed_after_the_click_changes_nothing_that_leaves(acme, ai, mailbox, smtp):
    approve(actor(acme.admin), ai.send()["action_id"])
    change_mailbox(actor(acme.admin), mailbox.id, address="boss@acme.example", name="Boss", server=smtp.settings)
    run_jobs()
    assert (smtp.received[0].message["From"], smtp.received[0].sender) == (
        "Acme <hello@acme.example>",
        "hello@acme.example",
    )


def test_without_a_mailbox_the_refusal_says_who_can_add_one(acme, ai, mailbox):
    remove_mailbox(actor(acme.admin), mailbox.id)
    answer = ai.send()
    assert answer["code"] == "not_configured"
    assert "Admin" in answer["message"]


def test_a_dead_server_is_tried_again_then_fails_and_gives_the_cap_back(acme, ai, smtp):
    let_alone(acme, ai, cap=1)
    smtp.stop()
    with time_machine.travel(timezone.now().replace(hour=8), tick=False) as clock:
        asked = ai.send()
        run_jobs()
        progress = ai.mcp("mail_get_pending_action", action_id=asked["action_id"])["result"]
        assert progress["state"] == "queued"
        assert progress["reason"]
        for _ in range(5):
            clock.shift(timedelta(minutes=31))
            run_jobs()
        assert ai.state(asked) == "failed"
        assert ai.send()["status"] == "queued"


def test_a_server_that_vanishes_after_the_text_gives_unknown_and_no_second_mail(acme, ai, smtp):
    let_alone(acme, ai)
    smtp.faults["END"] = DROP
    asked = ai.send()
    run_jobs()
    smtp.faults.clear()
    again = ai.send()
    run_jobs()
    assert (ai.state(asked), len(smtp.received)) == ("unknown", 1)
    assert (again["code"], again["action_id"], again["repeat"]) == ("outcome_unknown", asked["action_id"], True)
