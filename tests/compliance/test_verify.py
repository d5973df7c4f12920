import hashlib
import json
import os
import subprocess
import sys
import zipfile
from datetime import date

import pytest

from apps.compliance.bundle.command import main
from apps.compliance.bundle.verifying import verify
from apps.journal.checkpoints import latest_checkpoint, signer
from apps.journal.period import Period
from apps.journal.signing import Signer
from tests.compliance.bundles import Copy, clock, export, fault_of, hash_of, history

__all__ = ["clock", "export", "history"]


@pytest.fixture
def bundle(history, export):
    return export()


def assert_first_bad(path, seq, reason, **given):
    fault = fault_of(path, **given)
    assert fault.startswith(f"First bad entry: {seq}. ")
    assert reason in fault


def test_editing_removing_reordering_adding_and_cutting_each_name_the_first_bad_entry(bundle):
    last = len(Copy(bundle).journal)
    for spoil, seq, reason in [
        (lambda lines: lines[4].update(outcome="forged"), 5, "does not match its hash"),
        (lambda lines: lines[4]["details"].update(ip="192.0.2.1"), 5, "details were changed"),
        (lambda lines: lines[4].update(door="x", hash=hash_of(lines[4] | {"door": "x"})), 6, "follow from entry 5"),
        (lambda lines: lines.pop(4), 5, "missing or was moved"),
        (lambda lines: lines.pop(0), 1, "missing or was moved"),
        (lambda lines: lines.insert(4, lines.pop(5)), 5, "missing or was moved"),
        (lambda lines: lines.insert(4, []), 5, "not an entry"),
        (lambda lines: lines.append(lines[-1]), last + 1, "added after"),
        (lambda lines: (lines.pop(), lines.pop()), last - 1, "was cut"),
    ]:
        spoil((copy := Copy(bundle)).journal)
        assert_first_bad(copy.packed(), seq, reason)


def test_a_changed_or_missing_acceptance_names_its_entry(bundle):
    with_its_hash = {"text": "Harmless.", "text_sha256": hashlib.sha256(b"Harmless.").hexdigest()}
    for spoil, reason in [
        (lambda records: records[0].update(text="Harmless."), "The text of its acceptance"),
        (lambda records: records[0].update(with_its_hash), "not the one that was recorded"),
        (lambda records: records.pop(0), "missing from the bundle"),
    ]:
        spoil((copy := Copy(bundle)).acceptances)
        assert_first_bad(copy.packed(), copy.find(event="warning_accepted")["seq"], reason)


def test_nothing_in_the_zip_is_unsigned(bundle):
    for spoil, reason in [
        (lambda copy: copy.journal[4].update(salt=None, details=None), "journal.jsonl is not the file"),
        (lambda copy: copy.acceptances.append(copy.acceptances[0] | {"id": "acc_x"}), "vouches for acceptance acc_x"),
        (lambda copy: copy.files.update({"checkpoints.txt": b""}), "checkpoints.txt is not the file"),
        (lambda copy: copy.files.update({"checkpoints.txt": b"\xff"}), "not a checkpoint"),
        (lambda copy: copy.files.update({"closing.json": json.dumps(copy.closing | {"last_seq": 3})}), "signature"),
        (lambda copy: copy.files.update({"closing.json": json.dumps(copy.closing | {"version": 2})}), "newer"),
        (lambda copy: copy.files.update({"readme.txt": b"All is well."}), "nobody signed"),
        (lambda copy: copy.files.pop("earlier.jsonl"), "earlier.jsonl is missing"),
    ]:
        spoil(copy := Copy(bundle))
        assert reason in fault_of(copy.packed())


def test_even_when_signed_an_action_needs_its_click(bundle):
    copy = Copy(bundle)
    copy.journal.remove(click := copy.find(outcome="approve"))
    path = copy.signed_again()
    assert_first_bad(path, copy.find(event="outcome", action=click["action"])["seq"], "no click")

    copy = Copy(bundle)
    (click := copy.find(outcome="approve"))["outcome"] = "reject"
    assert_first_bad(copy.signed_again(), copy.find(event="outcome", action=click["action"])["seq"], "no click")

    copy = Copy(bundle)
    (click := copy.find(outcome="approve"))["data"]["digest"] = "0" * 64
    assert_first_bad(copy.signed_again(), click["seq"], "digests differ")

    copy = Copy(bundle)
    copy.journal.remove(click := copy.find(outcome="do"))
    assert_first_bad(copy.signed_again(), click["seq"] - 1, "click does not follow")


def test_even_when_signed_an_action_alone_needs_acceptances_that_open_its_scope_and_both_levels(bundle):
    def moved_after(copy, call, entry):
        copy.journal.remove(entry)
        copy.journal.append(entry)

    def tightened(copy, call, entry):
        copy.journal.insert(copy.journal.index(call), entry | {"event": "tightened"})

    for spoil, reason in [
        (lambda copy, call, _: call["data"]["acceptances"].pop(0), "mail:send of con_"),
        (lambda copy, call, _: call["data"]["acceptances"].pop(), "send.mode of con_"),
        (lambda copy, call, _: call["data"].update(effect="delete"), "delete.mode of con_"),
        (lambda copy, call, _: call.update(connection="con_other"), "of con_other"),
        (lambda copy, call, _: call["data"]["acceptances"].append("acc_x"), "no earlier entry"),
        (moved_after, "send.mode of mail"),
        (tightened, "send.mode of mail"),
    ]:
        copy = Copy(bundle)
        call = next(line for line in copy.journal if line["event"] == "call" and line["data"].get("acceptances"))
        spoil(copy, call, copy.find(event="warning_accepted", product="mail"))
        assert_first_bad(copy.signed_again(), call["seq"], reason)


def test_a_history_rewritten_or_cut_with_the_same_key_is_caught_by_a_checkpoint_kept_outside(bundle, export):
    kept = latest_checkpoint().statement
    (copy := Copy(bundle)).journal[0]["door"] = "server"
    verify(path := copy.signed_again(), signer().public_key)
    assert_first_bad(path, kept.seq, "history was rewritten", kept=kept)

    del (copy := Copy(bundle)).journal[kept.seq - 1 :]
    verify(path := copy.signed_again(), signer().public_key)
    assert_first_bad(path, kept.seq, "journal was cut", kept=kept)

    assert "cannot be compared" in fault_of(export(Period(date.max)), kept=kept)


def test_a_bundle_of_another_key_or_company_is_refused(bundle):
    kept, forged = latest_checkpoint().statement, Copy(bundle).signed_again(Signer("another secret"))

    assert "another key" in fault_of(forged, public_key=signer().public_key)
    assert "not signed with this bundle's key" in fault_of(forged, kept=kept)
    assert "of company co_other" in fault_of(bundle, kept=kept._replace(company_id="co_other"))


def test_a_missing_truncated_damaged_or_foreign_file_gets_a_clear_message(bundle, tmp_path):
    whole, path = bundle.read_bytes(), tmp_path / "given.zip"
    assert "Cannot read" in fault_of(path)
    assert "Cannot read" in fault_of(tmp_path)
    for content in (b"", b"%PDF-1.7", whole[:-30], whole[: len(whole) // 2], whole[200:]):
        path.write_bytes(content)
        assert "truncated or damaged" in fault_of(path)
    for names, reason in [(["a.txt"], "no closing.json"), (["closing.json"], "not a closing checkpoint")]:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(*names, "[]")
        assert reason in fault_of(path)


def test_a_zip_bomb_an_endless_line_and_an_endless_list_of_files_get_a_clear_message(acme, export):
    for files, reason in [
        ({"journal.jsonl": b"\n" * (9 << 20)}, "too large: it would unpack to"),
        (
            {"journal.jsonl": os.urandom(50_000).hex().encode() + b"a" * (9 << 20)},
            "Line 1 of journal.jsonl is too long",
        ),
        ({"closing.json": b" " * (1 << 20)}, "closing.json is too large"),
        ({f"{number}{'a' * 60_000}": b"" for number in range(20)}, "too many files"),
    ]:
        (copy := Copy(export())).files.update(files)
        assert reason in fault_of(copy.packed())


def test_the_command_says_what_it_could_not_prove(bundle, tmp_path, capsys):
    def said(*options, status=0):
        assert main([str(bundle), *map(str, options)]) == status
        return "".join(capsys.readouterr())

    kept = latest_checkpoint().as_text()
    (key_file := tmp_path / "key.txt").write_text(f"{signer().public_key}\n")
    (kept_file := tmp_path / "kept.txt").write_text(f"{kept[:70]}\n{kept[70:]}\n")

    assert "Not proved: who signed" in said()
    assert "who signed" not in (pinned := said("--public-key", key_file))
    assert "did not rewrite or cut" in pinned
    assert "matches" in said("--checkpoint", kept) == said("--checkpoint", kept_file)
    assert said("--public-key", "0" * 64, status=1).startswith("NOT VERIFIED.")
    for option in ("--public-key", "--checkpoint"):
        with pytest.raises(SystemExit, match="2"):
            said(option, "nonsense")


def test_the_command_needs_no_database_setting_or_data_folder(bundle, tmp_path):
    unusable = {"GARDEFOU_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "nonsense", "GARDEFOU_URL": "nonsense"}
    command = [sys.executable, "manage.py", "evidence", "verify", bundle]

    done = subprocess.run(command, env=os.environ | unusable, capture_output=True, text=True)

    assert (done.returncode, done.stderr, done.stdout[:14]) == (0, "", "Verified: Acme")
    assert not (tmp_path / "data").exists()
