import re

import pytest

from apps.accounts.members import change_member
from apps.gate import deciding, stopping
from apps.jobs.models import Job, JobState
from apps.journal.models import Head
from apps.notices import following, wording
from apps.notices.models import Cursor, Notice
from apps.notices.tasks import follow_journals
from apps.tenancy.models import User
from tests.cast import actor, let_alone, signed_in
from tests.console.daily import end_job, first_job, state_of
from tests.gate.support import people, set_company, tighten
from tests.notices.support import follow, readers, report_a_break
from tests.smtp import DROP, HOST, SmtpServer


def test_whoever_can_decide_gets_one_mail_for_a_burst_without_its_content(ai, acme, outsider, clock, mailoutbox):
    asked = [ai.send(subject=f"Your order {number}") for number in range(3)]
    follow(clock)
    assert readers(mailoutbox) == ["admin", "developer"]
    mail = mailoutbox[0]
    assert mail.subject == "3 actions wait for you at Acme"
    assert not re.search("Your order|shipped|client@", mail.message().as_string())
    (link,) = re.findall(r"http\S+", mail.body)
    assert link.endswith(f"/approvals/?company={acme.company.id}")
    assert signed_in(acme.admin).get(link).status_code == 200
    assert {state_of(each["action_id"]) for each in asked} == {"pending"}


def test_the_next_mail_waits_a_quarter_of_an_hour(ai, clock, mailoutbox):
    for number in range(15):
        ai.send(subject=str(number))
        follow(clock, 60)
    assert len(mailoutbox) == 2
    follow(clock, 60)
    assert [mail.subject[:2] for mail in mailoutbox] == ["1 ", "1 ", "15", "15"]


def test_no_mail_leaves_once_nothing_waits(ai, acme, clock, mailoutbox):
    asked = ai.send()
    follow_journals()
    deciding.reject(actor(acme.admin), asked["action_id"])
    follow(clock)
    assert not mailoutbox


def test_rights_are_checked_again_as_the_mail_leaves(ai, acme, clock, mailoutbox):
    ai.send()
    follow_journals()
    change_member(actor(acme.admin), acme.developer.id, "compliance", [])
    follow(clock)
    assert readers(mailoutbox) == ["admin"]


def test_a_mail_is_in_its_readers_language_or_else_the_companys(ai, acme, clock, mailoutbox):
    set_company(acme, language="fr")
    User.objects.filter(pk=acme.admin.user_id).update(language="en")
    ai.send()
    follow(clock)
    languages = {mail.to[0]: re.search('lang="(..)"', mail.alternatives[0][0])[1] for mail in mailoutbox}
    assert languages == {"admin@acme.example": "en", "developer@acme.example": "fr"}


def test_admins_get_one_mail_for_a_loosening_a_request_an_unknown_outcome_and_a_stop(ai, acme, clock, mailoutbox):
    let_alone(acme, ai)
    tighten(acme.developer, ai.id, {"send.cap": 900})
    batch = ai.send(to=people(3))["action_id"]
    for _recipient in range(3):
        end_job(first_job(batch), JobState.UNKNOWN)
        follow_journals()
    stopping.stop(actor(acme.compliance), "company")
    follow(clock)
    assert readers(mailoutbox) == ["admin"]
    for words in ("admin loosened", "developer asked", "may or may not", "compliance stopped the AI for “Acme”"):
        assert words in mailoutbox[0].body
    assert mailoutbox[0].body.count("may or may not") == 1


def test_reads_refusals_and_tightening_tell_nobody(ai, acme, clock, mailoutbox):
    ai.mcp("whoami")
    ai.send(to=[])
    tighten(acme.admin, "mail", {"send.cap": 1})
    assert following.companies_behind() == [acme.company.id]
    follow(clock)
    assert not mailoutbox
    assert following.companies_behind() == []


def test_a_long_backlog_is_told_once_in_batches(ai, acme, clock, monkeypatch):
    monkeypatch.setattr(following, "BATCH", 2)
    for cap in range(900, 905):
        tighten(acme.developer, ai.id, {"send.cap": cap})
        ai.send(subject=str(cap))
    assert following.follow_batch(acme.company.id)
    follow_journals()
    follow_journals()
    notice = Notice.objects.get(topic="alerts", left_at=None)
    assert (notice.count, len(set(notice.seqs))) == (5, 5)
    notice.count = 30
    assert wording.alerts(notice).sections[-1].lines == ["25 more events are in the journal."]


def test_nothing_is_lost_when_writing_the_notices_breaks(ai, clock, mailoutbox, monkeypatch):
    ai.send()
    with monkeypatch.context() as broken:
        broken.setattr(following.delivering, "publish", None)
        follow(clock)
    assert not mailoutbox
    follow(clock)
    assert len(mailoutbox) == 2


@pytest.mark.parametrize("cut", [0, 5])
def test_admins_and_compliance_hear_of_a_break_even_if_the_tail_was_cut(ai, acme, clock, mailoutbox, cut):
    Cursor.objects.update(seq=Head.objects.get().seq + cut)
    report_a_break(acme)
    follow(clock)
    assert readers(mailoutbox) == ["admin", "compliance"]
    assert "failed its check" in mailoutbox[0].subject


def test_a_samples_invented_addresses_get_no_mail(ai, acme, clock, mailoutbox):
    set_company(acme, is_sample=True)
    User.objects.filter(pk=acme.developer.user_id).update(email="guest@example.com")
    ai.send()
    follow(clock)
    assert readers(mailoutbox) == ["guest"]


@pytest.mark.parametrize(
    ("step", "fault", "received", "state"),
    [("RCPT", "451 Later", 1, "done"), ("END", "451 Later", 1, "done"), ("END", DROP, 1, "unknown"),
     ("RCPT", "550 No", 0, "failed")],
)  # fmt: skip
def test_a_mail_is_retried_only_if_it_provably_did_not_leave(ai, acme, clock, settings, step, fault, received, state):
    with SmtpServer() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = HOST, server.port
        server.faults[step] = fault
        stopping.stop(actor(acme.admin), "company")
        follow(clock)
        server.faults.clear()
        follow(clock, 3600)
    assert len(server.received) == received
    assert Job.objects.latest("id").state == state
