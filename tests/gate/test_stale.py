import pytest
from django.utils import translation

from apps.core.refusal import not_found
from apps.gate.deciding import approve
from apps.mailboxes.managing import remove_mailbox
from apps.mailboxes.models import Mailbox
from tests.ai import MAIL
from tests.cast import actor, loosen, run_jobs
from tests.gate.support import delivered, entries, refused, tighten


@pytest.mark.parametrize(("what", "now"), [("content", "edited"), ("credits", 6), ("credits", 4)])
def test_a_change_of_content_or_price_makes_the_action_stale_for_good(acme, ai, declare, what, now):
    delete = declare("mail", "delete", credits=5)
    answer = delete.ask(ai)
    setattr(delete, what, now)

    assert approve(actor(acme.admin), answer["action_id"]).state == "stale"
    delattr(delete, what)
    with refused("conflict"):
        approve(actor(acme.admin), answer["action_id"])

    assert (delete.ran, ai.state(answer)) == ([], "stale")
    assert [entry.action_id for entry in entries(outcome="stale")] == [answer["action_id"]]


def test_an_action_whose_record_is_gone_is_stale(acme, ai, declare):
    delete = declare("mail", "delete")
    answer = delete.ask(ai)
    delete.plan_refusal = not_found()

    assert approve(actor(acme.admin), answer["action_id"]).state == "stale"


def test_a_mail_whose_mailbox_was_removed_is_stale(acme, ai):
    answer = ai.send()
    remove_mailbox(actor(acme.admin), Mailbox.objects.get().id)

    assert approve(actor(acme.admin), answer["action_id"]).state == "stale"


def test_a_stale_request_can_be_made_again_at_once(acme, ai, declare):
    delete = declare("mail", "delete")
    first = delete.ask(ai)
    delete.content = "edited"
    approve(actor(acme.admin), first["action_id"])

    approve(actor(acme.admin), delete.ask(ai)["action_id"])

    assert [payload.content for payload in delete.ran] == ["edited"]


def test_changes_that_touch_no_content_recipient_or_price_leave_it_fresh(clock, acme, ai):
    answer = ai.send()
    Mailbox.objects.get().save()
    tighten(acme.admin, "mail", {"send.cap": 0})
    loosen(acme.admin, {ai.id: {"send.cap": 300}})
    clock.shift(86400)

    with translation.override("fr"):
        approve(actor(acme.admin), answer["action_id"])
    run_jobs()

    assert delivered() == MAIL["to"]
