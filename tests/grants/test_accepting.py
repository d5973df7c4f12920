import hashlib
from dataclasses import replace

import pytest
from django.utils import timezone, translation

from apps.accounts.members import change_member, remove_member
from apps.accounts.models import Authenticator
from apps.core.canonical import digest
from apps.grants.accepting import Consent, accept, accept_as_sample
from apps.grants.models import Acceptance, Connection, Policy
from apps.grants.warnings import VERSION, warning_for
from apps.tenancy.models import User
from tests.cast import actor, connect, let_alone, loosen, run_jobs
from tests.gate.support import delivered, entries, refused, set_company, tighten
from tests.second_factor import enrol, fresh_code

WANTED = {"mail": {"send.mode": "alone", "send.cap": 321}}


@pytest.fixture
def consent(clock, acme):
    enrol(acme.admin.user)
    return Consent(warning_for(acme.admin, WANTED).seal, True, "Ada Admin", fresh_code(acme.admin.user))


def nothing_accepted():
    return not Acceptance.objects.exists() and Policy.of("mail").rule("send").mode != "alone"


def test_a_warning_names_the_product_the_effect_the_numbers_and_what_it_does_not_cover(acme):
    with translation.override("en"):
        text = warning_for(acme.admin, WANTED).text

    for words in ("Acme", "Mail", "Send mails", "200 mails", "321 mails", "What this does not cover"):
        assert words in text


def test_a_warning_about_a_connection_tells_what_both_levels_will_allow_together(acme, ai):
    loosen(acme.admin, {"mail": {"send.mode": "alone", "send.cap": 321}})

    with translation.override("en"):
        text = warning_for(acme.admin, {ai.id: {"send.mode": "alone"}}).text

    assert "Mail › Send mails, connection “Assistant”: without anyone's click, up to 200 mails a day." in text
    assert "Lead › Send mails, connection “Assistant”: waits for a person's click each time." in text


def test_one_acceptance_opens_the_scope_and_both_levels(acme):
    ai = connect(acme, scopes=[])

    acceptance = loosen(acme.admin, {"mail": {"send.mode": "alone"}, ai.id: {"mail:send": True, "send.mode": "alone"}})

    assert Policy.of("mail").acceptances == {"send.mode": acceptance.id}
    assert Connection.objects.get().acceptances == {"mail:send": acceptance.id, "send.mode": acceptance.id}
    assert Acceptance.objects.count() == 1


@pytest.mark.parametrize("language", ["en", "fr"])
def test_an_acceptance_stores_what_was_shown_and_who_agreed_where_when_and_how(acme, consent, language):
    with translation.override(language):
        shown = warning_for(acme.admin, WANTED)
        accept(actor(acme.admin), WANTED, replace(consent, seal=shown.seal))

    stored = Acceptance.objects.get()
    assert (stored.text, stored.language, stored.version) == (shown.text, language, VERSION)
    assert stored.text_sha256 == hashlib.sha256(shown.text.encode()).hexdigest()
    assert (stored.account, stored.role, stored.typed_name) == ("admin@acme.example", "admin", "Ada Admin")
    assert (stored.ip, stored.browser, stored.second_factor) == ("203.0.113.7", "Test browser", "totp")
    assert (stored.at, stored.products, stored.is_sample) == (timezone.now(), ["mail"], False)
    assert stored.changes == [
        {"target": "mail", "name": "send.cap", "before": 200, "after": 321},
        {"target": "mail", "name": "send.mode", "before": "click", "after": "alone"},
    ]
    assert entries(event="warning_accepted")[0].facts["acceptance_digest"] == digest(stored.as_record())


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"ticked": False}, "invalid_arguments"),
        ({"typed_name": "  "}, "invalid_arguments"),
        ({"code": ""}, "second_factor_wrong"),
        ({"code": "wrong"}, "second_factor_wrong"),
        ({"seal": ""}, "stale"),
    ],
)
def test_accepting_takes_the_tick_the_name_the_code_and_the_warning_shown(acme, consent, fault, code):
    with refused(code):
        accept(actor(acme.admin), WANTED, replace(consent, **fault))

    assert nothing_accepted()


def test_an_admin_without_a_second_factor_must_enrol_first(acme, consent):
    Authenticator.objects.all().delete()

    with refused("second_factor_required"):
        accept(actor(acme.admin), WANTED, consent)

    assert nothing_accepted()


def test_a_code_serves_one_acceptance_only(acme, consent):
    accept(actor(acme.admin), WANTED, consent)
    more = {"mail": {"send.cap": 400}}

    with refused("second_factor_wrong"):
        accept(actor(acme.admin), more, replace(consent, seal=warning_for(acme.admin, more).seal))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda acme: tighten(acme.developer, "mail", {"send.cap": 5}), id="cap"),
        pytest.param(lambda acme: tighten(acme.developer, "mail", {"send.mode": "off"}), id="mode"),
        pytest.param(lambda acme: set_company(acme, name="Renamed"), id="text"),
    ],
)
def test_nothing_is_accepted_if_the_setting_or_text_changed_since_it_was_shown(acme, consent, change):
    change(acme)

    with refused("stale"):
        accept(actor(acme.admin), WANTED, consent)

    assert nothing_accepted()
    assert Authenticator.objects.get().last_step == -1


def test_a_warning_read_for_other_values_or_in_another_language_accepts_nothing(acme, consent):
    with refused("stale"):
        accept(actor(acme.admin), {"mail": {"send.mode": "alone", "send.cap": 999}}, consent)
    with translation.override("fr" if translation.get_language() == "en" else "en"), refused("stale"):
        accept(actor(acme.admin), WANTED, consent)


def test_a_warning_is_out_of_date_once_it_would_set_free_a_connection_that_it_did_not_name(acme, consent):
    loosen(acme.admin, {connect(acme).id: {"send.mode": "alone"}})

    with refused("stale"):
        accept(actor(acme.admin), WANTED, replace(consent, code=fresh_code(acme.admin.user)))


@pytest.mark.parametrize("role", ["developer", "user", "compliance"])
def test_only_an_admin_accepts(acme, consent, role):
    member = acme.member(role)
    enrol(member.user)

    with refused("forbidden"):
        accept(actor(member), WANTED, replace(consent, code=fresh_code(member.user)))


def test_an_acceptance_is_never_edited_or_deleted(acme):
    acceptance = loosen(acme.admin, WANTED)

    for change in (acceptance.save, acceptance.delete):
        with pytest.raises(TypeError):
            change()


def test_an_acceptance_outlives_its_members_departure(acme, ai):
    acceptance = let_alone(acme, ai)
    ai.send()
    change_member(actor(acme.admin), acme.user.id, "admin", [])

    remove_member(actor(acme.user), acme.admin.id)
    User.objects.filter(pk=acme.admin.user_id).update(email="gone@example.com", name="")
    run_jobs()

    assert Acceptance.objects.get(pk=acceptance.id).as_record() == acceptance.as_record()
    assert (len(delivered()), ai.send(subject="Next")["status"]) == (1, "queued")


def test_only_a_sample_company_skips_the_warning_and_its_record_says_so(acme):
    with refused("forbidden"):
        accept_as_sample(actor(acme.admin), WANTED)

    set_company(acme, is_sample=True)
    acceptance = accept_as_sample(actor(acme.admin), WANTED)

    assert (acceptance.is_sample, acceptance.second_factor) == (True, "none")
