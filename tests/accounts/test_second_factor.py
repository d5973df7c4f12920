from datetime import timedelta

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.urls import reverse
from django.utils import timezone

from apps.accounts import enrolment
from apps.accounts.members import add_member
from apps.accounts.models import FREE_GUESSES, LONGEST_WAIT, Authenticator, totp
from apps.accounts.second_factor import current_code, is_enrolled, new_secret, normalise, verify
from apps.core.refusal import Code
from apps.journal.events import Event
from apps.tenancy.actor import Actor
from tests.accounts.support import entries, is_signed_in, outcome
from tests.cast import signed_in
from tests.second_factor import enrol, fresh_code


@pytest.fixture
def user(acme):
    return acme.admin.user


def code_of(secret):
    return f"{totp(secret).token():06}"


def recovery_codes_of(user):
    secret = new_secret()
    return enrolment.enrol(user, secret, code_of(secret))


def test_a_user_without_a_second_factor_is_told_to_enrol(user):
    assert outcome(verify, user, "123456") == Code.SECOND_FACTOR_REQUIRED


def test_a_code_works_once_and_may_hold_spaces(user):
    enrol(user)
    code = current_code(user)
    assert verify(user, f" {code[:3]} {code[3:]} ") == "totp"
    assert outcome(verify, user, code) == Code.SECOND_FACTOR_WRONG
    assert verify(user, current_code(user)) == "totp"


def test_an_old_code_is_refused(user, time_machine):
    enrol(user)
    code = current_code(user)
    time_machine.move_to(timezone.now() + timedelta(seconds=90))
    assert outcome(verify, user, code) == Code.SECOND_FACTOR_WRONG


@pytest.mark.parametrize("code", ["", "\0", "²²²²²²", "9" * 5000])
def test_nonsense_is_only_a_wrong_code(user, code):
    recovery_codes_of(user)
    assert outcome(verify, user, code) == Code.SECOND_FACTOR_WRONG


def test_a_recovery_code_works_once_and_only_for_its_user(acme, user):
    code = recovery_codes_of(user)[0]
    recovery_codes_of(acme.user.user)
    assert outcome(verify, acme.user.user, code) == Code.SECOND_FACTOR_WRONG
    assert verify(user, code.upper()) == "recovery_code"
    assert outcome(verify, user, code) == Code.SECOND_FACTOR_WRONG


def test_wrong_codes_hold_back_even_the_right_one_but_never_beyond_the_ceiling(user, time_machine):
    enrol(user)
    for _ in range(FREE_GUESSES):
        assert outcome(verify, user, "wrong") == Code.SECOND_FACTOR_WRONG
    assert outcome(verify, user, current_code(user)) == Code.RATE_LIMITED
    Authenticator.objects.update(failures=10_000, locked_until=None)
    outcome(verify, user, "wrong")
    time_machine.move_to(timezone.now() + LONGEST_WAIT - timedelta(minutes=1))
    assert outcome(verify, user, current_code(user)) == Code.RATE_LIMITED
    time_machine.shift(timedelta(minutes=1))
    assert verify(user, current_code(user)) == "totp"
    assert Authenticator.objects.get().failures == 0


def test_a_code_cannot_be_checked_inside_a_transaction(user):
    enrol(user)
    with transaction.atomic(), pytest.raises(RuntimeError, match="durable"):
        verify(user, current_code(user))


def test_enrolling_on_screen_shows_recovery_codes_once_and_stores_no_secret_in_clear(acme, user):
    client, url = signed_in(acme.admin), reverse("second-factor")
    form = client.get(url).context["form"]
    fields = {"signed_secret": form["signed_secret"].value(), "next": "/team/"}

    mistyped = client.post(url, fields | {"code": "abc"})
    assert mistyped.context["form"].secret == form.secret
    assert not is_enrolled(user)

    done = client.post(url, fields | {"code": code_of(form.secret)})
    codes = done.context["codes"]
    assert len(set(codes)) == 10
    assert 'href="/team/"' in done.text
    assert codes[0] not in client.post(url, fields | {"code": code_of(form.secret)}).text
    assert outcome(verify, user, code_of(form.secret)) == Code.SECOND_FACTOR_WRONG

    stored = str(dict(client.session))
    with connection.cursor() as cursor:
        for table in ("accounts_authenticator", "accounts_recoverycodes", "journal_entry"):
            cursor.execute(f"SELECT * FROM {table}")
            stored += str(cursor.fetchall())
    assert not [secret for secret in (form.secret, *codes, *map(normalise, codes)) if secret in stored]


def test_enrolment_takes_no_secret_that_was_made_for_someone_else(acme, user):
    url = reverse("second-factor")
    form = signed_in(acme.user).get(url).context["form"]
    signed_in(acme.admin).post(url, {"signed_secret": form["signed_secret"].value(), "code": code_of(form.secret)})
    assert not is_enrolled(user)


@pytest.mark.parametrize("target", ["https://elsewhere.example/", "//elsewhere.example/", "javascript:alert(1)"])
def test_enrolment_leads_to_no_other_site(acme, target):
    assert signed_in(acme.admin).get(reverse("second-factor"), {"next": target}).context["next"] == ""


def test_replacing_the_app_needs_a_code_of_the_present_one(user):
    old_recovery, secret = recovery_codes_of(user), new_secret()
    assert outcome(enrolment.enrol, user, secret, code_of(secret)) == Code.CONFLICT
    assert outcome(enrolment.enrol, user, secret, code_of(secret), present_code="0") == Code.SECOND_FACTOR_WRONG
    enrolment.enrol(user, secret, code_of(secret), present_code=old_recovery[0])
    assert Authenticator.objects.get().secret == secret
    assert outcome(verify, user, old_recovery[1]) == Code.SECOND_FACTOR_WRONG


def test_renewing_recovery_codes_needs_a_code_and_ends_the_old_ones(acme, user):
    old = recovery_codes_of(user)
    client, url = signed_in(acme.admin), reverse("recovery-codes")
    assert client.post(url, {"code": "wrong"}).context["form"].errors["code"]
    assert not entries(acme.company, Event.RECOVERY_CODES_RENEWED)
    new = client.post(url, {"code": fresh_code(user)}).context["codes"]
    assert outcome(verify, user, old[0]) == Code.SECOND_FACTOR_WRONG
    assert verify(user, new[0]) == "recovery_code"
    assert len(entries(acme.company, Event.RECOVERY_CODES_RENEWED)) == 1


def test_the_operators_reset_signs_out_mails_and_is_journaled_in_each_company(acme, outsider, user):
    add_member(Actor(outsider.company.id), user, "user")
    recovery_codes_of(user)
    theirs, colleague = signed_in(acme.admin), signed_in(acme.user)

    call_command("reset_second_factor", email=user.email.upper())

    assert not is_enrolled(user)
    assert enrolment.recovery_codes_left(user) == 0
    assert not is_signed_in(theirs)
    assert is_signed_in(colleague)
    assert [message.to for message in mail.outbox] == [[user.email]]
    for company in (acme.company, outsider.company):
        assert len(entries(company, Event.SECOND_FACTOR_ENROLLED)) == 1
        [entry] = entries(company, Event.SECOND_FACTOR_RESET)
        assert (entry.door, entry.member_id, entry.facts["email"]) == ("command", None, user.email)


@pytest.mark.parametrize("email", ["admin@acme.example", "nobody@acme.example"])
def test_the_reset_says_when_there_is_nothing_to_reset(acme, email):
    with pytest.raises(CommandError, match=email):
        call_command("reset_second_factor", email=email)
