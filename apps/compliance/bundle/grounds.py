"""Follows the entries in order, to check that each sensitive action that ran had its click or its acceptances."""

import secrets
from collections.abc import Iterable
from typing import Any

import orjson

from apps.compliance.bundle.archive import MALFORMED, Fault
from apps.core.canonical import digest, sha256

SENSITIVE = frozenset({"spend", "send", "publish", "delete"})
RAN = frozenset({"queued", "held", "done", "failed", "unknown"})
GO_AHEAD = frozenset({"do", "approve", "release"})

Entry = dict[str, Any]


def bad(seq: int, reason: str) -> Fault:
    return Fault(f"First bad entry: {seq}. {reason}")


class _Marks:
    """A set that keeps only a salted 64-bit hash of each member, so that a million fit in little memory."""

    def __init__(self) -> None:
        self._salt = secrets.token_hex()
        self._hashes: set[int] = set()

    def add(self, *parts: str) -> None:
        self._hashes.add(hash((self._salt, *parts)))

    def has(self, *parts: str) -> bool:
        return hash((self._salt, *parts)) in self._hashes


class Grounds:
    def __init__(self, acceptance_lines: Iterable[bytes]) -> None:
        # The digest of each record, or None if its text does not have the hash that it states.
        self.records: dict[str, str | None] = {}
        self.actions = 0
        self._accepted: set[str] = set()
        # By target and name: the acceptance behind a setting, and the value that it gave.
        self._in_force: dict[tuple[str, str], tuple[str, Any]] = {}
        self._marks = _Marks()
        self._awaiting_click: Entry | None = None
        for number, line in enumerate(acceptance_lines, 1):
            try:
                record = orjson.loads(line)
                if record["id"] in self.records:
                    raise Fault(f"Acceptance {record['id']} is in the bundle twice.")
                intact = sha256(record["text"].encode()) == record["text_sha256"]
                self.records[record["id"]] = digest(record) if intact else None
            except MALFORMED:
                raise Fault(f"Line {number} of the acceptances is not an acceptance.") from None

    def follow(self, entry: Entry) -> None:
        event, data = entry["event"], entry["data"]
        if call := self._awaiting_click:
            if (event, entry["outcome"], entry["action"]) != ("click", "do", call["action"]) or "digest" not in data:
                raise _no_click(call)
            self._awaiting_click = None
        if event == "warning_accepted":
            self._accept(entry["seq"], data)
        elif event == "tightened":
            for change in data["changes"]:
                self._in_force.pop((change["target"], change["name"]), None)
        elif data.get("effect") in SENSITIVE:
            if event == "call":
                self._call(entry, data)
            elif event == "click" and "digest" in data:
                self._click(entry, data)
            elif event == "outcome" and data["state"] in RAN:
                grounds = [data["click"]] if "click" in data else ["alone", *data["acceptances"]]
                if not self._marks.has(entry["action"], "allowed", *grounds):
                    raise bad(entry["seq"], f"Action {entry['action']} ran with no click or acceptance behind it.")

    def finish(self) -> None:
        if self._awaiting_click:
            raise _no_click(self._awaiting_click)
        if stray := self.records.keys() - self._accepted:
            raise Fault(f"No entry of the journal vouches for acceptance {min(map(str, stray))}.")

    def _accept(self, seq: int, data: Entry) -> None:
        acceptance = data["acceptance"]
        if acceptance not in self.records:
            raise bad(seq, f"Its acceptance {acceptance} is missing from the bundle.")
        if self.records[acceptance] is None:
            raise bad(seq, f"The text of its acceptance {acceptance} was changed: it does not match its hash.")
        if self.records[acceptance] != data["acceptance_digest"]:
            raise bad(seq, f"Its acceptance {acceptance} was changed: it is not the one that was recorded.")
        self._accepted.add(acceptance)
        for change in data["changes"]:
            self._in_force[change["target"], change["name"]] = acceptance, change["after"]

    def _call(self, entry: Entry, data: Entry) -> None:
        self.actions += 1
        self._marks.add(entry["action"], "asked", data["digest"])
        if data["state"] not in RAN:
            return
        connection, product, cited = entry["connection"], entry["product"], data["acceptances"]
        if connection is None:
            self._awaiting_click = entry
            return
        if unknown := set(cited) - self._accepted:
            raise bad(entry["seq"], f"It cites acceptance {min(unknown)}, which no earlier entry records.")
        scope, mode = f"{product}:{data['effect']}", f"{data['effect']}.mode"
        for target, name, needed in ((connection, scope, True), (connection, mode, "alone"), (product, mode, "alone")):
            acceptance, value = self._in_force.get((target, name), (None, None))
            if value != needed or acceptance not in cited:
                reason = f"Action {entry['action']} ran alone, but cites no acceptance in force for {name} of {target}."
                raise bad(entry["seq"], reason)
        self._marks.add(entry["action"], "allowed", "alone", *cited)

    def _click(self, entry: Entry, data: Entry) -> None:
        if not self._marks.has(entry["action"], "asked", data["digest"]):
            raise bad(entry["seq"], f"The click on action {entry['action']} is not on what was asked: digests differ.")
        if not entry["member"]:
            raise bad(entry["seq"], f"The click on action {entry['action']} names nobody.")
        if entry["outcome"] in GO_AHEAD:
            self._marks.add(entry["action"], "allowed", data["click"])


def _no_click(call: Entry) -> Fault:
    return bad(call["seq"], f"Action {call['action']} was done on screen, but its click does not follow.")
