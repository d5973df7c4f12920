"""A verifier that follows docs/bundle.md and uses none of our code."""

import hashlib
import json
import zipfile
from datetime import date

import pytest
import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from apps.journal.checkpoints import signer
from apps.journal.period import Period
from tests.compliance.bundles import Copy, clock, export, history

__all__ = ["clock", "export", "history"]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def check(path, public_key):
    """Returns the number of sensitive actions that were allowed."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    key.verify(bytes.fromhex(files.pop("closing.sig").decode()), files["closing.json"])
    closing = json.loads(files.pop("closing.json"))
    assert (closing["format"], closing["version"]) == ("gardefou-evidence", 1)
    assert closing["files"] == {name: sha256(content) for name, content in files.items()}
    journal, earlier, records = (
        [json.loads(line) for line in files[f"{name}.jsonl"].splitlines()]
        for name in ("journal", "earlier", "acceptances")
    )
    for entry in earlier + journal:
        chained = {name: value for name, value in entry.items() if name not in ("hash", "salt", "details")}
        assert entry["hash"] == sha256(rfc8785.dumps(chained))
        if entry["details"] is not None:
            assert entry["details_digest"] == sha256(entry["salt"].encode() + rfc8785.dumps(entry["details"]))
    hashes = {closing["first_seq"] - 1: closing["previous"]}
    for seq, entry in enumerate(journal, closing["first_seq"]):
        assert (entry["seq"], entry["previous"]) == (seq, hashes[seq - 1])
        hashes[seq] = entry["hash"]
    assert list(hashes.items())[-1] == (closing["last_seq"], closing["hash"])
    for line in files["checkpoints.txt"].decode().splitlines():
        message, _, signature = line.rpartition(",")
        key.verify(bytes.fromhex(signature), message.encode())
        _, company, seq, signed, _ = message.split(",")
        assert (company, signed) == (closing["company"], hashes[int(seq)])
    assert all(record["text_sha256"] == sha256(record["text"].encode()) for record in records)
    return check_actions(earlier + journal, {record["id"]: sha256(rfc8785.dumps(record)) for record in records})


def check_actions(entries, records):
    in_force, asked, allowed = {}, {}, []
    for entry, following in zip(entries, [*entries[1:], {}], strict=True):
        event, action, data = entry["event"], entry["action"], entry["data"]
        if event == "warning_accepted":
            assert records[data["acceptance"]] == data["acceptance_digest"]
        if event in ("warning_accepted", "tightened"):
            in_force |= {(c["target"], c["name"]): (data.get("acceptance"), c["after"]) for c in data["changes"]}
        if data.get("effect") not in ("spend", "send", "publish", "delete"):
            continue
        ran = data["state"] in ("queued", "held", "done", "failed", "unknown")
        if event == "call":
            asked[action] = data["digest"]
            connection, product, mode = entry["connection"], entry["product"], f"{data['effect']}.mode"
            if ran and connection:
                needed = {(connection, f"{product}:{data['effect']}"): True, (connection, mode): "alone"}
                for setting, value in (needed | {(product, mode): "alone"}).items():
                    assert in_force[setting] in [(cited, value) for cited in data["acceptances"]]
                allowed.append((action, data["acceptances"]))
            elif ran:
                assert (following["event"], following["action"], following["outcome"]) == ("click", action, "do")
        elif event == "click" and "digest" in data:
            assert entry["member"]
            assert data["digest"] == asked[action]
            if entry["outcome"] in ("do", "approve", "release"):
                allowed.append((action, data["click"]))
        elif event == "outcome" and ran:
            assert (action, data.get("click") or data["acceptances"]) in allowed
    return len(allowed)


def test_the_documented_format_is_enough_to_write_a_verifier(history, export):
    assert check(export(Period(date(2027, 1, 13))), signer().public_key) == 5
    path = export()
    assert check(path, signer().public_key) == 5

    (copy := Copy(path)).journal.remove(copy.find(outcome="approve"))
    with pytest.raises(AssertionError):
        check(copy.signed_again(), signer().public_key)
