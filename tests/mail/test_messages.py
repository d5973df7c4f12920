import pytest

from apps.gate.deciding import approve
from apps.gate.models import Action, Click
from apps.mail.models import Letter, Message
from apps.mailboxes.models import SandboxMail
from tests.cast import actor, let_alone, run_jobs, signed_in

FORM = {"to": "a@example.com; b@example.com", "subject": "<b>Hi</b>", "text": "One\r\nTwo", "idempotency_key": "k"}


def test_messages_are_listed_newest_first_a_page_at_a_time(acme, ai):
    let_alone(acme, ai)
    ids = [ai.send(text=f"Number {n}")["result"]["message_ids"][0] for n in range(3)]
    first = ai.rest("mail_list_messages", limit=2)["result"]
    second = ai.rest("mail_list_messages", limit=2, cursor=first["next_cursor"])["result"]
    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]
    assert second["next_cursor"] is None
    assert ai.rest("mail_list_messages", state="done")["result"]["items"] == []


def test_deleting_waits_for_a_click_and_cancels_a_mail_that_has_not_left(acme, ai):
    let_alone(acme, ai)
    sent = ai.send()
    asked = ai.rest("mail_delete_message", message_id=sent["result"]["message_ids"][0])
    assert (asked["status"], Message.objects.count()) == ("pending_human_confirmation", 1)
    assert approve(actor(acme.developer), asked["action_id"]).result["was_cancelled"]
    run_jobs()
    assert (ai.state(sent), ai.state(asked)) == ("cancelled", "done")
    assert [model.objects.count() for model in (Message, Letter, SandboxMail)] == [0, 0, 0]


def test_deleting_one_recipients_mail_leaves_the_others(acme, ai):
    let_alone(acme, ai)
    let_alone(acme, ai, "delete")
    gone, _kept = ai.send(to=["a@example.com", "b@example.com"])["result"]["message_ids"]
    assert ai.mcp("mail_delete_message", message_id=gone)["status"] == "done"
    run_jobs()
    assert [mail.recipient for mail in SandboxMail.objects.all()] == ["b@example.com"]


def test_a_user_cannot_cancel_anothers_mail_by_deleting_it(acme, ai):
    signed_in(acme.admin).post("/mail/write/", FORM | {"to": "a@example.com"})
    address = f"/mail/messages/{Message.objects.get().id}/delete/"
    assert "Only its author or an Admin" in signed_in(acme.user).post(address).text
    run_jobs()
    assert SandboxMail.objects.count() == 1
    assert signed_in(acme.user).post(address).status_code == 302


def test_a_person_sends_from_the_screen_once_with_a_click_and_no_label(acme, ai):
    browser = signed_in(acme.user)
    first, second = browser.post("/mail/write/", FORM), browser.post("/mail/write/", FORM)
    run_jobs()
    action = Action.objects.get()
    assert first["Location"] == second["Location"] == f"/actions/{action.id}/"
    assert (action.operation, action.arguments["text"]) == ("mail_send_message", "One\nTwo")
    assert Click.objects.get(pk=action.click_id).member == acme.user
    assert [b"AI-Disclosure" in bytes(mail.raw) for mail in SandboxMail.objects.all()] == [False, False]


def test_the_form_keeps_what_was_typed_and_names_the_wrong_address(acme, ai):
    page = signed_in(acme.user).post("/mail/write/", FORM | {"to": "a@example.com, oops"}).text
    assert "“oops”" in page
    assert "&lt;b&gt;Hi&lt;/b&gt;" in page
    assert not Action.objects.exists()


def test_a_form_edited_after_going_back_is_sent_on_the_second_try(acme, ai):
    browser = signed_in(acme.user)
    browser.post("/mail/write/", FORM)
    again = browser.post("/mail/write/", FORM | {"text": "Other"})
    assert "already sent" in again.text
    browser.post(
        "/mail/write/", FORM | {"text": "Other", "idempotency_key": again.context["form"].data["idempotency_key"]}
    )
    assert Action.objects.count() == 2


def test_a_person_reads_and_deletes_a_message_on_screen(acme, ai):
    browser = signed_in(acme.user)
    browser.post("/mail/write/", FORM | {"to": "a@example.com"})
    address = f"/mail/messages/{Message.objects.get().id}/"
    for path in ("/mail/messages/", address, f"{address}delete/"):
        assert "&lt;b&gt;Hi&lt;/b&gt;" in browser.get(path).text
    assert browser.post(f"{address}delete/").status_code == 302
    assert not Message.objects.exists()


@pytest.mark.parametrize("path", ["/mail/messages/", "/mail/write/"])
def test_compliance_does_not_work_in_mail(acme, ai, path):
    assert signed_in(acme.compliance).get(path).status_code == 403
