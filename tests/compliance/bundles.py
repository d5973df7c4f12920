"""A history to export, and ways to spoil its bundle."""

import hashlib
import json
import zipfile
from datetime import timedelta

import pytest
import rfc8785

from apps.compliance.bundle.archive import Fault
from apps.compliance.bundle.verifying import verify
from apps.compliance.bundle.writing import write_bundle
from apps.gate.deciding import approve, reject
from apps.journal.checkpoints import signer
from apps.journal.period import Period
from apps.journal.sealing import sign_checkpoint
from apps.journal.signing import Statement
from tests.cast import actor, let_alone, run_jobs
from tests.gate.support import clock, send_on_screen

__all__ = ["clock"]
ALWAYS = Period()


@pytest.fixture
def history(clock, acme, ai):
    """Two days. What is allowed on 12 January leaves on the 13th."""
    approve(actor(acme.admin), ai.send(subject="Approved")["action_id"])
    reject(actor(acme.admin), ai.send(subject="Rejected")["action_id"], "Non, désolé")
    overnight = ai.send(subject="Overnight")
    send_on_screen(acme.user)
    let_alone(acme, ai)
    ai.send(subject="Alone")
    sign_checkpoint(acme.company.id)
    clock.shift(timedelta(days=1))
    approve(actor(acme.admin), overnight["action_id"])
    ai.send(subject="Alone again")
    run_jobs()


@pytest.fixture
def export(acme, tmp_path):
    def exported(period=ALWAYS):
        path = tmp_path / "bundle.zip"
        with path.open("wb") as file:
            write_bundle(actor(acme.compliance), period, file)
        return path

    return exported


def fault_of(path, **given):
    with pytest.raises(Fault) as raised:
        verify(path, **given)
    return str(raised.value)


class Copy:
    """An unpacked bundle, to change and pack again."""

    def __init__(self, path):
        self.path = path.with_name("copy.zip")
        with zipfile.ZipFile(path) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        self.closing = json.loads(self.files["closing.json"])
        self.journal, self.earlier, self.acceptances = self._lists = [
            [json.loads(line) for line in self.files[f"{name}.jsonl"].splitlines()]
            for name in ("journal", "earlier", "acceptances")
        ]
        self._as_read = json.loads(json.dumps(self._lists))

    def find(self, **wanted):
        return next(entry for entry in self.journal if wanted.items() <= entry.items())

    def packed(self):
        self._write_lists()
        with zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.files.items():
                archive.writestr(name, content)
        return self.path

    def signed_again(self, key=None):
        """What the holder of a key can do: chain the entries anew and sign the result."""
        key, previous = key or signer(), self.closing["previous"]
        for seq, entry in enumerate(self.journal, self.closing["first_seq"]):
            entry.update(seq=seq, previous=previous)
            entry["hash"] = previous = hash_of(entry)
        self._write_lists()
        last = Statement(self.closing["company"], seq, previous, self.closing["at"]).signed(key)
        self.files["checkpoints.txt"] = last.as_text().encode() + b"\n"
        digests = {name: hashlib.sha256(self.files[name]).hexdigest() for name in self.closing["files"]}
        self.closing.update(last_seq=seq, hash=previous, files=digests, public_key=key.public_key)
        self.files["closing.json"] = json.dumps(self.closing).encode()
        self.files["closing.sig"] = key.sign(self.files["closing.json"])
        return self.packed()

    def _write_lists(self):
        for name, now, before in zip(("journal", "earlier", "acceptances"), self._lists, self._as_read, strict=True):
            if now != before:
                self.files[f"{name}.jsonl"] = "".join(json.dumps(each) + "\n" for each in now).encode()


def hash_of(entry):
    chained = {name: value for name, value in entry.items() if name not in ("hash", "salt", "details")}
    return hashlib.sha256(rfc8785.dumps(chained)).hexdigest()
