import re

import pytest

from apps.grants.models import Stop
from apps.jobs.models import Job, JobState
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.mail.models import Message
from apps.mail.sending import SendMail
from config.launch.processes import JOB_THREADS
from tests.ai import MAIL
from tests.instance import wait_until
from tests.races.company import addresses, answer, mails, outcome
from tests.races.starting_line import race


def stop_form(company):
    admin = company.visitor(company.cast.admin)
    return admin, admin.fill("/stop/", target=Stop.COMPANY)


def check_stop(company, admin, accepted):
    """To call as soon as the stop has returned. Returns the recipients whom the page reports in flight."""
    before = set(company.smtp.recipients)
    reported = set(re.findall(r"client-\d+@example\.com", admin.get("/stop/").text))
    company.smtp.open_up()
    delivered = company.delivered()
    assert delivered == sorted(before | reported)

    # The chain gives the exact order, where the mail server's view is a moment late.
    [stop] = company.rows(Entry, event=Event.STOPPED)
    recipient = {message.id: message.to for message in company.rows(Message)}
    later = company.rows(Entry, event=Event.OUTCOME, outcome=JobState.DONE, seq__gt=stop.seq)
    assert {recipient[entry.facts["subject"]] for entry in later} == reported

    held = [recipient[job.subject_id] for job in company.rows(Job, state=JobState.HELD)]
    assert sorted(delivered + held) == accepted
    return reported


def test_a_stop_reports_the_mail_in_flight_and_holds_the_rest(company):
    admin, stop = stop_form(company)
    company.smtp.allowance = 0
    ai = company.connect(alone=True)
    for address in addresses(6):
        company.send(ai, to=[address])
    wait_until(lambda: company.smtp.begun == SendMail.most_in_flight)
    admin.send(stop, follow_redirects=False)
    assert len(check_stop(company, admin, addresses(6))) == SendMail.most_in_flight


@pytest.mark.parametrize("head_start", [0, 1, 8])
def test_a_stop_that_races_delivery_wins_or_reports_the_mail(company, head_start):
    admin, stop = stop_form(company)
    company.smtp.allowance = 30  # so that there is something left to hold, however late the stop
    ai = company.connect(alone=True)
    company.send(ai, to=addresses(20))
    company.send(ai, to=addresses(40)[20:])
    wait_until(lambda: len(company.smtp.received) >= head_start)
    admin.send(stop, follow_redirects=False)
    check_stop(company, admin, addresses(40))
    assert company.rows(Job, state=JobState.HELD)


def test_a_stop_that_races_calls_refuses_holds_or_reports_each(company):
    admin, stop = stop_form(company)
    sends = company.requests([company.connect(alone=True)], "mail_send_message", mails(30))
    company.smtp.allowance = 0
    replies = race(company.instance, [*sends[:15], stop, *sends[15:]])
    assert replies.pop(15).is_redirect
    outcomes = dict(zip(addresses(30), (outcome(answer(reply)) for reply in replies), strict=True))
    assert set(outcomes.values()) <= {"queued", "stopped"}
    check_stop(company, admin, [address for address, each in outcomes.items() if each == "queued"])
    [stopped] = company.rows(Entry, event=Event.STOPPED)
    assert not company.rows(Entry, event=Event.CALL, outcome="queued", seq__gt=stopped.seq)


def test_a_stalled_mail_server_does_not_keep_another_company_from_sending(make_company):
    stalled, other = make_company(), make_company()
    stalled.smtp.allowance = 0
    count = JOB_THREADS + 4
    stalled.race([stalled.connect(alone=True)], "mail_send_message", mails(count))
    wait_until(lambda: stalled.smtp.begun >= SendMail.most_in_flight)

    other.send(other.connect(alone=True))
    assert other.delivered() == MAIL["to"]
    assert not stalled.rows(Entry, event=Event.OUTCOME), "It left only once a stalled attempt had timed out."
    stalled.smtp.open_up()
    assert stalled.delivered() == addresses(count)
