import io
import json
import zipfile
from datetime import timedelta

import openpyxl
import pytest
import time_machine
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from apps.compliance.exports import background, journal
from apps.compliance.models import Export
from apps.compliance.tasks import remove_expired_exports
from apps.jobs.models import Job
from apps.journal.events import Event
from apps.journal.models import Entry
from tests.cast import connect, run_jobs, signed_in


def ask(member, format="json", **filters):
    return signed_in(member).post(reverse("evidence"), {"format": format, **filters})


def fetch(member, export=None):
    return signed_in(member).post(reverse("export-download", args=[(export or Export.objects.latest("id")).id]))


def exported(member, format="json", **filters):
    ask(member, format, **filters)
    run_jobs()
    return b"".join(fetch(member).streaming_content)


def test_an_export_refreshes_until_ready_and_is_journaled_with_its_download(acme):
    client, url = signed_in(acme.admin), ask(acme.compliance, "csv", product="mail").url
    waiting = client.get(url)
    assert ("Refresh" in waiting, "/download/" in waiting.text, fetch(acme.admin).status_code) == (True, False, 409)
    run_jobs()
    ready = client.get(url)
    assert ("Refresh" in ready, "/download/" in ready.text) == (False, True)
    assert url in client.get(reverse("evidence")).text
    assert client.get(f"{url}download/").status_code == 405
    assert fetch(acme.admin)["Content-Disposition"].startswith('attachment; filename="journal-')
    assert list(Entry.objects.order_by("seq").values_list("event", "member_id")) == [
        (Event.EVIDENCE_EXPORTED, acme.compliance.id),
        (Event.EXPORT_DOWNLOADED, acme.admin.id),
    ]


def test_the_journal_comes_whole_and_in_order_across_batches(acme, ai, monkeypatch):
    monkeypatch.setattr(journal, "BATCH", 2)
    ai.send(subject="=Élise")
    rows = json.loads(exported(acme.compliance))
    stored = list(Entry.objects.order_by("seq"))[:-1]
    assert [(row["hash"], row["details"] | row["data"]) for row in rows] == [(e.hash, e.facts) for e in stored]
    assert (rows[-2]["account"], rows[-2]["connection_name"]) == (acme.developer.user.email, "Assistant")
    sheet = list(openpyxl.load_workbook(io.BytesIO(exported(acme.compliance, "xlsx"))).active.values)
    assert (sheet[0], len(sheet)) == (tuple(rows[0]), len(rows) + 3)


def test_the_journal_follows_its_filters(acme, ai):
    other = connect(acme, scopes=["mail:read"])
    later = timezone.now() + timedelta(days=3)
    with time_machine.travel(later):
        ai.mcp("whoami"), ai.mcp("mail_list_messages"), other.mcp("mail_list_messages")
        day = timezone.localdate(later, acme.company.zone)

        def calls(**filters):
            rows = json.loads(exported(acme.admin, **filters))
            return [(row["connection"], row["operation"]) for row in rows if row["event"] == "call"]

        assert calls(first_day=day, connection_id=ai.id) == [(ai.id, "whoami"), (ai.id, "mail_list_messages")]
        assert calls(product="mail") == [(ai.id, "mail_list_messages"), (other.id, "mail_list_messages")]
        assert calls(last_day=day - timedelta(days=1)) == calls(first_day=day + timedelta(days=1)) == []


def test_a_bundle_is_never_narrowed_to_a_product(acme, ai):
    assert "holds every entry of its period" in ask(acme.admin, "zip", product="mail").text
    assert "journal.jsonl" in zipfile.ZipFile(io.BytesIO(exported(acme.admin, "zip"))).namelist()


def test_developer_user_and_outsider_can_neither_ask_nor_download(acme, outsider):
    url = ask(acme.admin).url
    run_jobs()
    export = Export.objects.get()
    for member in (acme.developer, acme.user):
        answers = [ask(member), fetch(member), signed_in(member).get(url), signed_in(member).get(reverse("evidence"))]
        assert {answer.status_code for answer in answers} == {403}
    assert (fetch(outsider.admin, export).status_code, signed_in(outsider.admin).get(url).status_code) == (404, 404)
    assert ask(acme.admin, connection_id=connect(outsider, scopes=[]).id).context["form"].errors
    assert Export.objects.count() == 1


def test_the_right_is_checked_again_when_the_job_runs_and_at_download(acme):
    exported(acme.compliance)
    done, url = Export.objects.get(), ask(acme.compliance).url
    acme.compliance.role = "user"
    acme.compliance.save()
    run_jobs()
    assert "may no longer export" in signed_in(acme.admin).get(url).text
    assert not default_storage.exists(Export.objects.latest("id").path)
    assert fetch(acme.compliance, done).status_code == 403


@pytest.mark.parametrize("error", [OSError("No space left on device"), ValueError()])
def test_a_half_written_file_is_never_offered(acme, monkeypatch, error):
    def break_halfway(table, format, file):
        file.write(b"[")
        raise error

    monkeypatch.setattr(background, "write_table", break_halfway)
    url = ask(acme.admin).url
    run_jobs()
    assert "No file was made" in signed_in(acme.admin).get(url).text
    assert (fetch(acme.admin).status_code, default_storage.exists(Export.objects.get().path)) == (409, False)


def test_progress_is_stored_as_the_file_is_written(acme, ai, monkeypatch):
    seen = []
    monkeypatch.setattr(journal, "BATCH", 1)
    monkeypatch.setattr(background, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(
        background, "write_table", lambda table, *_: seen.extend(Export.objects.get().percent for _row in table.rows)
    )
    exported(acme.admin)
    assert seen == [100 * done // len(seen) for done in range(len(seen))]


def test_a_file_is_refused_then_removed_after_a_day(acme):
    exported(acme.admin)
    export = Export.objects.get()
    with time_machine.travel(timezone.now() + timedelta(hours=23)):
        remove_expired_exports()
        assert fetch(acme.admin).status_code == 200
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert fetch(acme.admin).status_code == 404
        remove_expired_exports()
    assert (default_storage.exists(export.path), Export.objects.count(), Job.objects.count()) == (False, 0, 0)


def test_a_company_keeps_a_bounded_number_of_exports(acme, monkeypatch):
    monkeypatch.setattr(background, "MAX_KEPT", 2)
    assert [ask(acme.admin).status_code for _ in range(3)] == [302, 302, 200]
