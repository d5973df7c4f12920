import pytest
from django.urls import reverse

from apps.gate.stopping import stop
from apps.grants.models import Stop
from apps.jobs.models import Job, JobState
from apps.mailboxes.models import SandboxMail
from tests.cast import actor, connect, run_jobs, signed_in
from tests.console.daily import click, end_job, first_job, queries, see, state_of
from tests.second_factor import enrol, fresh_code


def press_stop(member, target):
    return signed_in(member).post(reverse("stop"), {"target": target}, follow=True)


def press_resume(member, code):
    return signed_in(member).post(reverse("resume", query={"target": "company"}), {"code": code}, follow=True)


@pytest.fixture
def queued(acme, ai):
    action_id = ai.send(to=["ann@example.com", "bob@example.com"])["action_id"]
    click(acme.developer, action_id, "approve")
    return action_id


@pytest.mark.parametrize("role", ["admin", "developer", "compliance", "user"])
def test_each_role_is_offered_what_it_may_stop_and_no_more(acme, ai, role):
    own = connect(acme, acme.user)
    everything = {"company", "lead", "media", "mail", ai.id, own.id}
    allowed = {own.id} if role == "user" else everything
    assert set(see(acme.member(role), "stop").context["offered"]) == allowed
    for target in [*everything, "nothing", "\0"]:
        assert press_stop(acme.member(role), target).status_code == 200
    assert set(Stop.objects.values_list("target", flat=True)) == allowed


def test_another_company_neither_stops_nor_sees_a_stop(acme, ai, outsider):
    assert "Nothing was stopped" in press_stop(outsider.admin, ai.id).text
    assert not Stop.objects.exists()
    stop(actor(acme.admin), "company")
    assert "Stopped by" not in see(outsider.admin, "stop").text


def test_a_link_preselects_its_target_and_stops_nothing(acme, ai):
    assert see(acme.admin, "stop", target=ai.id).context["form"]["target"].value() == ai.id
    assert not Stop.objects.exists()


def test_the_page_says_what_was_in_flight_and_what_became_of_it(acme, queued):
    job = first_job(queued)
    Job.objects.filter(pk=job.id).update(state=JobState.SENDING)
    stopped = press_stop(acme.admin, "company")
    assert [each.id for each in stopped.context["stopped"][0].in_flight] == [job.id]
    assert ("Stopped by acme admin" in stopped.text, "In flight" in stopped.text) == (True, True)
    end_job(job, JobState.DONE)
    assert ">Done<" in see(acme.admin, "stop").text
    of_a_user = see(acme.user, "stop").text
    assert ("1 item from another member" in of_a_user, "@example.com" in of_a_user) == (True, False)


def test_every_page_tells_of_the_stops_that_concern_its_reader(acme, ai):
    stop(actor(acme.admin), ai.id)
    assert "1 connection is stopped" in see(acme.developer, "approvals").text
    assert "is stopped" not in see(acme.user, "approvals").text
    stop(actor(acme.admin), "mail")
    assert "Every AI is stopped in Mail" in see(acme.user, "approvals").text


def test_more_stops_cost_no_more_queries(acme, ai):
    stop(actor(acme.admin), ai.id)
    before = queries(acme.admin, "stop")
    stop(actor(acme.user), connect(acme, acme.user).id)
    stop(actor(acme.compliance), "company")
    assert queries(acme.admin, "stop") == before


@pytest.mark.parametrize("role", ["developer", "compliance", "user"])
def test_only_an_admin_resumes(acme, role):
    member = acme.member(role)
    stop(actor(acme.admin), "company")
    enrol(member.user)
    assert reverse("resume") not in see(member, "stop").text
    assert press_resume(member, fresh_code(member.user)).status_code == 403
    assert Stop.objects.exists()


def test_an_admin_with_no_second_factor_is_sent_to_enrol_and_back(acme):
    stop(actor(acme.admin), "company")
    enrolment = see(acme.admin, "resume", target="company")
    assert enrolment.request["PATH_INFO"] == reverse("second-factor")
    assert enrolment.context["next"] == reverse("resume", query={"target": "company"})


def test_resuming_needs_a_code_and_then_shows_the_held_work_to_release(acme, queued):
    press_stop(acme.compliance, "company")
    assert press_resume(acme.admin, "wrong").context["form"].has_error("code")
    held = press_resume(acme.admin, fresh_code(acme.admin.user)).text
    assert ("ann@example.com" in held, 'value="release"' in held) == (True, True)
    assert "no longer in force" in press_resume(acme.admin, "again").text

    assert 'value="release"' not in see(acme.developer, "held-work").text
    assert 'name="decision"' not in see(acme.compliance, "held-work").text
    assert queued not in see(acme.user, "held-work").text
    click(acme.developer, queued, "release")
    assert state_of(queued) == "held"
    assert "No work is held" in click(acme.admin, queued, "release", next=reverse("held-work")).text
    run_jobs()
    assert SandboxMail.objects.count() == 2
