from django.urls import reverse

from apps.gate.stopping import stop
from apps.journal.models import Entry
from tests.cast import actor, connect, let_alone
from tests.console.daily import click, see
from tests.gate.support import people, resume_as, send_on_screen, tighten


def why(member, answer):
    return see(member, "action", answer["action_id"]).text.partition("this allowed?")[2]


def test_an_action_that_ran_alone_shows_the_rules_of_then_and_who_accepted_what(acme, ai):
    acceptance = let_alone(acme, ai, cap=300)
    ai.send(to=people(3))
    answer = ai.send()
    tighten(acme.admin, "mail", {"send.mode": "off", "send.cap": 1})
    told = why(acme.compliance, answer)
    for words in ("It ran without a click", "3 of 300 mails", "3 of 200 mails", "admin@acme.example", "Let AIs do"):
        assert words in told
    for name, target in {"connection": ai.id, "member": acme.developer.id, "acceptance": acceptance.id}.items():
        assert reverse(name, args=[target]) in told
        assert see(acme.compliance, name, target).status_code == 200


def test_a_user_gets_no_link_that_they_cannot_open(acme, ai):
    own = connect(acme, acme.user)
    told = why(acme.user, own.send())
    assert reverse("connection", args=[own.id]) in told
    assert not any(path in told for path in ("/acceptances/", "/team/", "/settings/", "/history/"))


def test_it_reads_right_when_waiting_approved_rejected_or_done_on_screen(acme, ai):
    approved, rejected = ai.send(), ai.send(subject="Other")
    assert "It is not allowed yet" in why(acme.admin, approved)
    click(acme.admin, approved["action_id"], "approve")
    entry = reverse("journal-entry", args=[Entry.objects.get(event="click").seq])
    click(acme.admin, rejected["action_id"], "reject")
    assert "read the request and approved it" in why(acme.compliance, approved)
    assert entry in why(acme.compliance, approved)
    assert "It was never allowed" in why(acme.compliance, rejected)
    on_screen = why(acme.compliance, send_on_screen(acme.user))
    assert "A member did it on screen" in on_screen
    assert "rule then" not in on_screen


def test_released_work_rests_on_the_release(acme, ai):
    let_alone(acme, ai)
    answer = ai.send()
    stop(actor(acme.admin), "company")
    resume_as(acme.admin, "company")
    click(acme.admin, answer["action_id"], "release")
    assert "an Admin released it" in why(acme.compliance, answer)
