import io
from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from apps.compliance.bundle import grounds
from apps.compliance.bundle.verifying import verify
from apps.compliance.bundle.writing import write_bundle
from apps.core.refusal import Code
from apps.gate import actions
from apps.gate.deciding import cancel, release
from apps.grants.models import Acceptance
from apps.grants.vocabulary import SENSITIVE
from apps.journal import verifying
from apps.journal.checkpoints import latest_checkpoint
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.journal.period import Period
from apps.journal.writing import lock, record
from apps.tenancy.models import Company
from tests.cast import actor, let_alone, run_jobs
from tests.compliance.bundles import Copy, clock, export, history
from tests.gate.support import entries, refused, send_on_screen, tighten
from tests.tampering import triggers_lifted

__all__ = ["clock", "export", "history"]
FIRST_DAY, SECOND_DAY = date(2027, 1, 12), date(2027, 1, 13)


def evidence(*arguments):
    call_command("evidence", *map(str, arguments), stdout=(said := io.StringIO()))
    return said.getvalue()


def test_a_bundle_holds_the_whole_journal_and_verifies_with_the_published_key(history, outsider, export, monkeypatch):
    monkeypatch.setattr(verifying, "BATCH", 3)
    key = Client().get("/.well-known/gardefou-public-key").text

    verified = verify(path := export(), key.strip(), latest_checkpoint().statement)

    assert (verified.actions, verified.earlier, evidence("public-key")) == (6, 0, key)
    assert [line["hash"] for line in Copy(path).journal] == [entry.hash for entry in entries()]
    assert Copy(path).acceptances == [each.as_record() for each in Acceptance.objects.order_by("id")]
    assert grounds.SENSITIVE == SENSITIVE


def test_a_period_brings_the_earlier_calls_clicks_and_acceptances_that_it_rests_on(history, export):
    copy = Copy(path := export(Period(SECOND_DAY, SECOND_DAY)))

    assert verify(path, kept=latest_checkpoint().statement).acceptances == 2
    assert {line["at"][:10] for line in copy.journal} == {"2027-01-13"}
    assert [line["outcome"] for line in copy.earlier if line["event"] == "click"] == ["approve", "do"]
    assert "Rejected" not in str(copy.earlier)
    assert verify(export(Period(None, FIRST_DAY))).closing.last_seq == copy.closing["first_seq"] - 1


def test_a_period_with_no_entry_verifies(history, export):
    for period in (Period(date.min, date.min), Period(date.max, date.max), Period(SECOND_DAY, FIRST_DAY)):
        closing = verify(export(period)).closing
        assert closing.last_seq == closing.first_seq - 1


def test_midnight_never_parts_a_call_on_screen_from_its_click(clock, acme, ai, export, monkeypatch):
    clock.move_to(datetime(2027, 1, 12, 22, 59, 59, tzinfo=UTC))
    add_click = actions.add_click
    monkeypatch.setattr(actions, "add_click", lambda *given: (clock.shift(timedelta(seconds=1)), add_click(*given)))
    send_on_screen(acme.user)
    run_jobs()

    before, after = (verify(export(Period(day, day))).closing for day in (FIRST_DAY, SECOND_DAY))

    assert before.last_seq == entries(event=Event.CLICK)[0].seq == after.first_seq - 1


def test_held_released_cancelled_and_repeated_work_verifies(clock, acme, ai, export):
    let_alone(acme, ai)
    released, cancelled, _repeat = ai.send(), ai.send(subject="Another"), ai.send()
    tighten(acme.admin, "mail", {"send.mode": "click"})
    clock.shift(timedelta(days=1))
    release(actor(acme.admin), released["action_id"])
    cancel(actor(acme.admin), cancelled["action_id"])
    with refused(Code.CONFLICT):
        release(actor(acme.admin), cancelled["action_id"])
    run_jobs()

    assert verify(export()).actions == verify(export(Period(SECOND_DAY))).actions == 2


def test_erased_long_and_awkward_details_verify(acme, export):
    awkward = {"z": [1.5, 1e21, 1e-7], "\ufb33": "\u2028\n\x7f", "😀": 1}
    with lock(acme.company.id):
        for details in ({"to": "gone@example.com"}, awkward, {"text": "a" * 1_000_000}):
            record(Event.CALL, actor(acme.admin), data=awkward, details=details)
    Entry.objects.filter(seq=1).update(salt="", details="")

    assert verify(path := export()).erased == 1
    assert [len(line["details"] or "") for line in Copy(path).journal] == [0, 4, 2]


def test_developers_and_users_cannot_export(acme):
    for member in (acme.developer, acme.user):
        with refused(Code.FORBIDDEN):
            write_bundle(actor(member), Period(), io.BytesIO())


def test_the_command_exports_by_name_or_id_and_journals_it(acme, history, tmp_path):
    evidence("export", "--company", "Acme", "--out", tmp_path / "all.zip")
    evidence("export", "--company", acme.company.id, "--out", tmp_path / "day.zip", "--from", SECOND_DAY)

    assert verify(tmp_path / "all.zip").closing.first_seq == 1 < verify(tmp_path / "day.zip").closing.first_seq
    assert [entry.door for entry in entries(event=Event.EVIDENCE_EXPORTED)] == ["command", "command"]
    assert latest_checkpoint().as_text() in evidence("check", "--company", "Acme")


def test_the_command_says_what_to_fix(acme, tmp_path):
    Company.objects.bulk_create([Company(name="Twin"), Company(name="Twin")])
    for mistake, message in [
        (["--company", "acme"], "No company"),
        (["--company", "Twin"], "Several companies"),
        (["--out", tmp_path / "nowhere" / "a.zip"], "Cannot write"),
        (["--out", tmp_path], "ordinary file"),
        (["--from", "yesterday"], "invalid day"),
        (["--from", SECOND_DAY, "--to", FIRST_DAY], "after"),
    ]:
        with pytest.raises(CommandError, match=message):
            evidence("export", "--company", "Acme", "--out", tmp_path / "a.zip", *mistake)

    assert (list(tmp_path.iterdir()), entries()) == ([], [])


def test_a_changed_acceptance_is_never_signed_and_the_old_file_stays(history, tmp_path):
    (out := tmp_path / "a.zip").write_text("last month's")
    with triggers_lifted():
        Acceptance.objects.update(text="Nothing to worry about.")
    seq = entries(event=Event.WARNING_ACCEPTED)[0].seq

    with pytest.raises(CommandError, match=f"broken at entry {seq},"):
        evidence("export", "--company", "Acme", "--out", out, "--from", SECOND_DAY)
    with pytest.raises(CommandError, match=f"First bad entry: {seq}"):
        evidence("check", "--company", "Acme")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["last month's"]
    assert [entry.facts for entry in entries(event=Event.CHAIN_BROKEN)] == [{"seq": seq}]
