import csv
import hashlib
import io
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone, translation
from pypdf import PdfReader

from apps.compliance.exports.certificate import certificate
from apps.grants.accepting import Consent, accept
from apps.grants.changing import change_settings
from apps.grants.models import Acceptance, Connection
from apps.grants.warnings import warning_for
from apps.journal.events import Event
from apps.journal.models import Entry
from tests.cast import actor, connect, let_alone, loosen, signed_in
from tests.second_factor import enrol, fresh_code

MAIL, LEAD = {"mail": {"send.cap": 300}}, {"lead": {"send.cap": 300}}


def content(response):
    return b"".join(response.streaming_content)


def exported(member, format="json", **filters):
    return content(signed_in(member).post(reverse("acceptances-export"), {"format": format, **filters}))


def matching(member, **filters):
    """The page and the export must agree."""
    shown = [each.id for each in signed_in(member).get(reverse("acceptances"), filters).context["page"].items]
    assert [each["id"] for each in json.loads(exported(member, **filters))] == shown[::-1]
    return shown


def told():
    return [entry.facts for entry in Entry.objects.filter(event=Event.EVIDENCE_EXPORTED).order_by("seq")]


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def test_filters_by_product_and_person(acme):
    mail = loosen(acme.admin, MAIL)
    acme.user.role = "admin"
    acme.user.save()
    lead = loosen(acme.user, LEAD)
    assert matching(acme.compliance) == [lead.id, mail.id]
    assert matching(acme.compliance, product="mail") == [mail.id]
    assert matching(acme.compliance, member_id=acme.user.id) == [lead.id]
    assert matching(acme.compliance, member_id=acme.user.id, product="mail") == []


def test_days_are_the_companys(acme):
    with time_machine.travel(datetime(2026, 6, 30, 22, 30, tzinfo=UTC)):
        late = loosen(acme.admin, MAIL)
    assert matching(acme.admin, first_day="2026-07-01", last_day="2026-07-01") == [late.id]
    assert matching(acme.admin, last_day="2026-06-30") == matching(acme.admin, first_day="2026-07-02") == []


def test_an_acceptance_is_in_force_while_any_setting_rests_on_it(acme):
    first = loosen(acme.admin, MAIL | LEAD)
    second = loosen(acme.admin, {"mail": {"send.cap": 400}})
    assert matching(acme.admin, status="in_force") == [second.id, first.id]
    third = loosen(acme.admin, {"lead": {"send.cap": 400}})
    assert matching(acme.admin, status="in_force") == [third.id, second.id]
    assert matching(acme.admin, status="superseded") == [first.id]


@pytest.mark.parametrize("end", ["revoked_at", "expires_at", "tightened"])
def test_an_acceptance_is_superseded_once_its_connection_ends_or_is_tightened(acme, end):
    ai = connect(acme, scopes=["mail:send"])
    assert len(matching(acme.admin, status="in_force")) == 1
    if end == "tightened":
        change_settings(actor(acme.admin), {ai.id: {"mail:send": False}})
    else:
        Connection.objects.update(**{end: timezone.now() - timedelta(seconds=1)})
    assert matching(acme.admin, status="in_force") == []


def test_bad_filters_are_refused_and_export_nothing(acme, outsider):
    loosen(acme.admin, MAIL), loosen(outsider.admin, MAIL)
    client = signed_in(acme.admin)
    for bad in [
        {"first_day": "soon"},
        {"last_day": "9999-12-31"},
        {"first_day": "2026-02-02", "last_day": "2026-02-01"},
        {"member_id": outsider.admin.id},
        {"product": "x" * 5000},
    ]:
        listed = client.get(reverse("acceptances"), bad).context
        assert (bool(listed["form"].errors), listed["page"].items) == (True, [])
        assert client.post(reverse("acceptances-export"), bad | {"format": "csv"}).status_code in (400, 422)
    assert client.post(reverse("acceptances-export"), {"format": "\0"}).status_code in (400, 422)
    assert told() == []


def test_every_format_holds_the_exact_text_and_keeps_a_formula_as_text(acme):
    enrol(acme.admin.user)
    with translation.override("fr"):
        consent = Consent(warning_for(acme.admin, MAIL).seal, True, "=Élise()", fresh_code(acme.admin.user))
        acceptance = accept(replace(actor(acme.admin), browser="@browser"), MAIL, consent)
    [as_json] = json.loads(exported(acme.compliance))
    [as_csv] = csv.DictReader(io.StringIO(exported(acme.compliance, "csv").decode("utf-8-sig")), delimiter=";")
    as_xlsx = dict(zip(*openpyxl.load_workbook(io.BytesIO(exported(acme.admin, "xlsx"))).active.values, strict=True))

    assert as_json == acceptance.as_record() | {"status": "in_force"}
    assert list(as_json) == list(as_csv) == list(as_xlsx)
    for row in (as_json, as_csv, as_xlsx):
        assert hashlib.sha256(row["text"].encode()).hexdigest() == row["text_sha256"]
    assert (as_csv["typed_name"], as_csv["browser"], as_xlsx["typed_name"]) == ("'=Élise()", "'@browser", "=Élise()")


def test_every_export_is_a_journaled_post(acme):
    acceptance, client = loosen(acme.admin, MAIL), signed_in(acme.compliance)
    url = reverse("acceptance-certificate", args=[acceptance.id])
    assert {client.get(each).status_code for each in (url, reverse("acceptances-export"))} == {405}
    exported(acme.compliance, "csv", product="mail")
    assert content(client.post(url)).startswith(b"%PDF")
    assert [(each["what"], each["format"], each["filters"]) for each in told()] == [
        ("acceptances", "csv", {"product": "mail"}),
        ("certificate", "pdf", {"acceptance": acceptance.id}),
    ]
    assert "exported evidence" in client.get(reverse("journal")).text


def test_developer_user_and_outsider_get_no_file(acme, outsider):
    url = reverse("acceptance-certificate", args=[loosen(acme.admin, MAIL).id])
    for member in (acme.developer, acme.user):
        client = signed_in(member)
        assert {client.post(u, {"format": "csv"}).status_code for u in (url, reverse("acceptances-export"))} == {403}
    assert told() == []
    assert signed_in(outsider.admin).post(url).status_code == 404
    assert json.loads(exported(outsider.admin)) == []


@pytest.mark.parametrize("language", ["en", "fr"])
def test_a_certificate_is_one_page_with_the_whole_text(acme, ai, language):
    with translation.override(language):
        let_alone(acme, ai)
        for acceptance in Acceptance.objects.all():
            [page] = pages(certificate(acceptance))
            assert " ".join(acceptance.text.split()) in page
            assert acceptance.text_sha256 in page


def test_a_certificate_drops_no_character_and_reads_no_markup(acme):
    acceptance = loosen(acme.admin, MAIL)
    acceptance.typed_name, acceptance.browser = "Éloïse Cœur 李", '<b>a</b> &amp; <img src="x"/>\u202e'
    [page] = pages(certificate(acceptance))
    assert "Éloïse Cœur [U+674E]" in page
    assert '<b>a</b> &amp; <img src="x"/>[U+202E]' in page
    assert "Nobody read" not in page
    acceptance.is_sample = True
    assert "Nobody read" in pages(certificate(acceptance))[0]


def test_a_text_too_long_for_one_page_continues(acme):
    acceptance = loosen(acme.admin, MAIL)
    acceptance.text = "\n".join(f"Line {number}." for number in range(150))
    printed = pages(certificate(acceptance))
    assert len(printed) > 1
    assert [line for line in acceptance.text.splitlines() if line not in " ".join(printed)] == []
