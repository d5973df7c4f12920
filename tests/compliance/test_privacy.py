from datetime import timedelta

import pytest
from django.apps import apps
from django.urls import reverse

from apps.accounts.members import remove_member
from apps.compliance.privacy import erase_person
from apps.core.refusal import Code
from apps.gate.models import Action, Click
from apps.gate.stopping import stop
from apps.gate.tasks import erase_old_details
from apps.jobs.models import Job, JobState
from apps.journal import erasing, retention
from apps.journal.mentions import key_of
from apps.journal.models import Entry, Mention
from apps.journal.verifying import first_break
from apps.mail.models import Message
from apps.mailboxes.models import Mailbox, SandboxMail
from apps.tenancy.models import Company
from apps.tenancy.scoping import across_companies, within
from tests.cast import actor, let_alone, run_jobs, signed_in
from tests.console.daily import click, end_job, first_job, see, state_of
from tests.gate.support import action_of, clock, delivered, refused, send_on_screen
from tests.second_factor import enrol, fresh_code

__all__ = ["clock"]

ZOE = "zoe@example.com"


def tables_holding(text):
    with across_companies():
        rows = {model._meta.db_table: list(model._base_manager.values_list()) for model in apps.get_models()}
    # PostgreSQL gives bytes back as a view.
    spelled = {name: [bytes(v) if isinstance(v, memoryview) else v for row in rows[name] for v in row] for name in rows}
    return {name for name, values in spelled.items() if text in str(values).lower()}


def erase(member, address=ZOE):
    enrol(member.user)
    erase_person(actor(member), address, fresh_code(member.user))


def post(member, name, **fields):
    return signed_in(member).post(reverse(name), fields, follow=True)


def assert_all_still_reads(acme):
    assert first_break(acme.company.id) is None
    client = signed_in(acme.admin)
    urls = [reverse(name) for name in ("home", "journal", "approvals", "held-work", "mail:messages", "history", "team")]
    urls += [reverse("action", args=[action.id]) for action in Action.objects.all()]
    urls += [reverse("mail:message", args=[message.id]) for message in Message.objects.all()]
    urls += [reverse("journal-entry", args=[seq]) for seq in {e.event: e.seq for e in Entry.objects.all()}.values()]
    assert {client.get(url).status_code for url in urls} == {200}


def test_erasure_leaves_the_address_nowhere_and_spares_other_people(acme, ai, monkeypatch):
    monkeypatch.setattr(erasing, "BATCH", 2)
    click(acme.admin, ai.send(to=[ZOE], subject="No")["action_id"], "reject", reason="She is in hospital.")
    pending = ai.send(to=[ZOE], subject="Waits", idempotency_key=f"mail-to:{ZOE}")
    send_on_screen(acme.user, to=["Zoe@Example.com", "bob@example.com"])
    send_on_screen(acme.user, to=["eve@example.com"], text=f"{'é' * 20} écrivez à\n{ZOE}.")
    spared = send_on_screen(acme.user, to=["chloe@example.com"])
    run_jobs()
    ai.mcp("mail_delete_message", message_id=Message.objects.earliest("id").id)
    failed = send_on_screen(acme.user, to=[ZOE], subject="Fails")
    end_job(first_job(failed["action_id"]), JobState.FAILED, "server_error", f"550 <{ZOE}> hospital")
    ai.send(to=[ZOE], dry_run=True)
    let_alone(acme, ai)
    held = ai.send(to=[ZOE, "tom@example.com"], subject="Held")
    stop(actor(acme.admin), "company")
    assert {"journal_entry", "gate_action", "jobs_job", "mail_letter", "mail_message"} < tables_holding(ZOE)

    erase(acme.compliance, "ZOE@example.com")

    assert tables_holding(ZOE) == tables_holding("hospital") == set()
    assert not Mention.objects.filter(key=key_of(acme.company.id, ZOE)).exists()
    assert (action_of(pending).state, action_of(pending).salt) == ("cancelled", "")
    assert action_of(held).work == {"cancelled": 1, "held": 1}
    assert action_of(spared).arguments["to"] == ["chloe@example.com"]
    assert {message.to[:3] for message in Message.objects.all()} == {"bob", "eve", "chl", "tom"}
    assert delivered() == ["bob@example.com", "chloe@example.com"]
    assert see(acme.compliance, "journal", q="bob@example.com").context["lines"]
    assert Entry.objects.get(event="person_erased").member == acme.compliance
    assert_all_still_reads(acme)


def test_a_retry_after_an_erasure_sends_nothing_again_and_a_rejection_stands(acme, ai):
    click(acme.admin, ai.send(text=f"Write to {ZOE}")["action_id"], "reject")
    let_alone(acme, ai)
    ai.send(to=[ZOE, "bob@example.com"], idempotency_key="k")
    run_jobs()
    erase(acme.admin)
    assert ai.send(to=[ZOE, "bob@example.com"], idempotency_key="k")["repeat"]
    assert ai.send(text=f"Write to {ZOE}")["code"] == "rejected"


@pytest.mark.parametrize("other", [f"r&{ZOE}", f"d'{ZOE}", f"a={ZOE}"])
def test_a_recipient_whose_address_ends_like_the_persons_is_left_alone(acme, ai, other):
    send_on_screen(acme.user, to=[other])
    run_jobs()
    erase(acme.admin)
    assert (Message.objects.get().to, delivered(), Action.objects.get().erased_at) == (other, [other], None)


@pytest.mark.parametrize("text", [f"Voici l'adresse d'{ZOE}", f"Écrivez à {ZOE}.Merci", f"https://a.example/?to={ZOE}"])
def test_an_address_is_found_inside_a_sentence(acme, ai, text):
    send_on_screen(acme.user, text=text)
    erase(acme.admin)
    assert tables_holding(ZOE) == set()


def test_a_longer_address_and_another_company_are_left_alone(acme, ai, outsider):
    ai.send(to=[f"chloe.{ZOE}"])
    erase(acme.admin)
    with within(outsider.company.id):
        erase(outsider.admin, f"chloe.{ZOE}")
    assert Action.objects.get().erased_at is None
    assert not Entry.objects.filter(details="").exists()


def test_a_former_member_loses_their_ip_addresses_but_not_their_acceptances(acme, ai):
    send_on_screen(acme.user)
    erase(acme.admin, acme.user.user.email)
    assert Click.objects.get().ip
    remove_member(actor(acme.admin), acme.user.id)
    erase(acme.admin, acme.user.user.email)
    assert list(Click.objects.values_list("account", "ip")) == [("", "")]
    assert {entry.details for entry in Entry.objects.filter(member=acme.user)} == {""}
    assert tables_holding(acme.user.user.email) == {"tenancy_user"}
    erase(acme.compliance, acme.admin.user.email)
    assert "grants_acceptance" in tables_holding(acme.admin.user.email)
    assert_all_still_reads(acme)


def test_the_page_shows_what_was_found_then_asks_for_a_fresh_code(acme, ai):
    asked = ai.send(to=[ZOE])["action_id"]
    assert "Set up a second factor" in post(acme.compliance, "erase-person", address=ZOE).text
    enrol(acme.compliance.user)
    shown = post(acme.compliance, "erase-person", address=ZOE)
    assert {str(each.label): len(each.keys) for each in shown.context["stored"]} == {"Journal entries": 1, "Actions": 1}
    assert "Acceptances are never erased" in shown.text
    assert "This code is wrong" in post(acme.compliance, "erase-person", address=ZOE, code="nope").text
    for bad in ("", "zoe", "a\0@b.fr", "a" * 5000):
        assert post(acme.compliance, "erase-person", address=bad, code="1").context["person_form"].errors
    assert state_of(asked) == "pending"
    post(acme.compliance, "erase-person", address=ZOE, code=fresh_code(acme.compliance.user))
    assert tables_holding(ZOE) == set()


def test_erasure_is_refused_for_other_roles_a_mailbox_in_use_and_a_mail_in_flight(acme, ai):
    for member in (acme.developer, acme.user):
        assert post(member, "erase-person", address=ZOE).status_code == see(member, "privacy").status_code == 403
        with refused(Code.FORBIDDEN):
            erase(member)
    assert "One of your mailboxes" in post(acme.admin, "erase-person", address=Mailbox.objects.get().address).text
    send_on_screen(acme.user, to=[ZOE])
    Job.objects.update(state=JobState.SENDING)
    with refused(Code.CONFLICT):
        erase(acme.admin)
    assert Message.objects.exists()


def test_an_admin_sets_the_period_above_a_floor_and_confirms_a_shorter_one(acme):
    def months():
        return Company.objects.get(pk=acme.company.id).retention_months

    assert post(acme.compliance, "privacy", months=24).status_code == 403
    with refused(Code.INVALID_ARGUMENTS):
        retention.set_retention(actor(acme.admin), 5, confirmed=True)
    assert "will be erased" in post(acme.admin, "privacy", months=6).text
    assert months() == 12
    post(acme.admin, "privacy", months=6, confirmed="on")
    post(acme.admin, "privacy", months=24)
    assert months() == 24
    assert [line.notes for line in see(acme.admin, "journal").context["lines"]] == [
        ["From 6 to 24 months."],
        ["From 12 to 6 months."],
    ]


@pytest.mark.parametrize(("days", "is_due"), [(364, False), (366, True)])
def test_retention_erases_old_details_but_not_messages_or_unfinished_work(clock, acme, ai, monkeypatch, days, is_due):
    monkeypatch.setattr(retention, "BATCH", 2)
    old = send_on_screen(acme.user, to=[ZOE])
    run_jobs()
    unfinished = send_on_screen(acme.user, subject="Unknown")
    end_job(first_job(unfinished["action_id"]), JobState.UNKNOWN)
    clock.shift(timedelta(days=days))
    recent = send_on_screen(acme.user, subject="Recent")

    erase_old_details()

    assert (tables_holding(ZOE) == {"mail_message"}) == is_due
    assert (action_of(old).clicks.get().ip == "") == is_due
    assert SandboxMail.objects.exists() != is_due
    assert Mention.objects.filter(key=key_of(acme.company.id, ZOE)).exists() != is_due
    assert action_of(unfinished).payload
    assert action_of(recent).payload
    assert all(entry.details for entry in Entry.objects.filter(action_id=recent["action_id"]))
    if is_due:
        assert_all_still_reads(acme)
