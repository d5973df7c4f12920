"""Checks a bundle with nothing but the file. No Django, database, setting or network is used."""

from pathlib import Path
from typing import Any, NamedTuple

import orjson
from pydantic import BaseModel, ConfigDict, Field

from apps.compliance.bundle import layout
from apps.compliance.bundle.archive import MALFORMED, Archive, Fault, opened
from apps.compliance.bundle.grounds import Entry, Grounds, bad
from apps.core.canonical import canonical, sha256
from apps.journal.chain import GENESIS
from apps.journal.signing import Statement, is_signed


class Closing(BaseModel):
    model_config = ConfigDict(strict=True)

    company: str
    company_name: str
    first_seq: int = Field(ge=1)
    last_seq: int = Field(ge=0)
    previous: str
    hash: str
    at: str
    public_key: str
    files: dict[str, str]


class Verified(NamedTuple):
    closing: Closing
    earlier: int
    erased: int
    actions: int
    acceptances: int
    latest: Statement | None


def verify(
    path: Path, public_key: str | None = None, kept: Statement | None = None, progress: layout.Progress | None = None
) -> Verified:
    """Raises `Fault`. `kept` is a checkpoint that was kept outside."""
    with opened(path) as archive:
        closing = _closing(archive)
        if public_key not in (None, closing.public_key):
            raise Fault(f"This bundle was signed with another key than the one you gave: {closing.public_key}.")
        if kept and kept.company_id != closing.company:
            raise Fault(f"Your checkpoint is of company {kept.company_id}, and this bundle of {closing.company}.")
        if kept and not kept.is_signed_by(closing.public_key):
            raise Fault("Your checkpoint was not signed with this bundle's key: one of the two is not genuine.")
        return _Reading(archive, closing, kept).verify(progress)


def _closing(archive: Archive) -> Closing:
    signed = archive.small(layout.CLOSING)
    try:
        fields = orjson.loads(signed)
        if fields["format"] != layout.FORMAT:
            raise Fault("This is not a Gardefou evidence bundle.")
        if fields["version"] != layout.VERSION:
            raise Fault(f"This bundle is not in version {layout.VERSION} of the format. Use a newer Gardefou.")
        closing = Closing.model_validate(fields)
    except MALFORMED:
        raise Fault(f"This is not an evidence bundle: {layout.CLOSING} is not a closing checkpoint.") from None
    archive.require_the_usual_files()
    if not is_signed(closing.public_key, signed, archive.small(layout.SIGNATURE).decode("latin-1")):
        raise Fault("The closing checkpoint does not match its signature: it was changed after the export.")
    if closing.last_seq < closing.first_seq - 1 or (closing.first_seq == 1 and closing.previous != GENESIS):
        raise Fault("The closing checkpoint's bounds are impossible.")
    return closing


class _Reading:
    def __init__(self, archive: Archive, closing: Closing, kept: Statement | None) -> None:
        self.archive, self.closing, self.kept = archive, closing, kept
        self.grounds = Grounds(archive.lines(layout.ACCEPTANCES))
        self.signed: dict[int, str] = {}
        self.erased = 0

    def verify(self, progress: layout.Progress | None) -> Verified:
        latest = self._read_checkpoints()
        earlier = self._read_earlier()
        self._read_journal(progress)
        self.grounds.finish()
        # Last, so that a change which can be pinned on an entry is.
        for name in layout.DIGESTED:
            if self.archive.digests[name] != self.closing.files.get(name):
                raise Fault(f"{name} is not the file that was signed: it was changed after the export.")
        self._require_kept_in_reach()
        return Verified(self.closing, earlier, self.erased, self.grounds.actions, len(self.grounds.records), latest)

    def _read_checkpoints(self) -> Statement | None:
        closing, checkpoint = self.closing, None
        for number, line in enumerate(self.archive.lines(layout.CHECKPOINTS), 1):
            checkpoint = Statement.parse(line[:1000].decode("latin-1"))
            if not (
                checkpoint and checkpoint.company_id == closing.company and checkpoint.is_signed_by(closing.public_key)
            ):
                raise Fault(f"Line {number} of {layout.CHECKPOINTS} is not a checkpoint signed for this company.")
            in_reach = closing.first_seq - 1 <= checkpoint.seq <= closing.last_seq
            if not in_reach or self.signed.setdefault(checkpoint.seq, checkpoint.hash) != checkpoint.hash:
                raise Fault(f"Line {number} of {layout.CHECKPOINTS} does not belong to this history.")
        return checkpoint

    def _read_earlier(self) -> int:
        seq = count = 0
        for count, line in enumerate(self.archive.lines(layout.EARLIER), 1):
            try:
                entry = orjson.loads(line)
                if not seq < entry["seq"] < self.closing.first_seq:
                    raise bad(entry["seq"], f"It is out of place in {layout.EARLIER}.")
                seq = entry["seq"]
                self._check(entry)
                self.grounds.follow(entry)
            except MALFORMED:
                raise Fault(f"Line {count} of {layout.EARLIER} is not an entry.") from None
        return count

    def _read_journal(self, progress: layout.Progress | None) -> None:
        closing = self.closing
        start = seq = closing.first_seq - 1
        previous = closing.previous
        self._compare(seq, previous)
        for line in self.archive.lines(layout.JOURNAL):
            seq += 1
            if seq > closing.last_seq:
                raise bad(seq, "It was added after the closing checkpoint.")
            try:
                entry = orjson.loads(line)
                if entry["seq"] != seq:
                    raise bad(seq, f"It is missing or was moved: entry {entry['seq']} stands in its place.")
                own = self._check(entry)
                if entry["previous"] != previous:
                    raise bad(seq, f"It does not follow from entry {seq - 1}: one of the two was rewritten.")
                previous = own
                self._compare(seq, own)
                self.grounds.follow(entry)
            except MALFORMED:
                raise bad(seq, "Its line is not an entry.") from None
            if progress and (seq == closing.last_seq or seq % layout.PROGRESS_EVERY == 0):
                progress(seq - start, closing.last_seq - start)
        if seq < closing.last_seq:
            raise bad(seq + 1, f"The journal was cut: it should go on to entry {closing.last_seq}.")
        if previous != closing.hash:
            raise bad(seq, "It is not the entry that the closing checkpoint signed.")

    def _check(self, entry: Entry) -> str:
        """Leaves only the chained part in `entry`, and returns its hash."""
        own, salt, details = entry.pop("hash"), entry.pop("salt"), entry.pop("details")
        if not _hashes_to(own, b"", entry):
            raise bad(entry["seq"], "It was changed: it does not match its hash.")
        if entry["company"] != self.closing.company:
            raise bad(entry["seq"], "It belongs to another company.")
        if details is None:
            self.erased += 1
        elif not _hashes_to(entry["details_digest"], salt.encode(), details):
            raise bad(entry["seq"], "Its details were changed: they do not match their digest.")
        return own

    def _compare(self, seq: int, own: str) -> None:
        if self.signed.get(seq, own) != own:
            raise bad(seq, "It is not the entry that a checkpoint signed: it, or one before it, was rewritten.")
        if self.kept and self.kept.seq == seq and self.kept.hash != own:
            raise bad(seq, "It is not the entry that your checkpoint signed: history was rewritten at or before it.")

    def _require_kept_in_reach(self) -> None:
        first, last = self.closing.first_seq, self.closing.last_seq
        if self.kept and self.kept.seq > last:
            reason = f"Your checkpoint signed entry {self.kept.seq}, and the bundle stops at {last}."
            raise bad(last + 1, f"{reason} Either the journal was cut, or you need a bundle that goes further.")
        if self.kept and self.kept.seq < first - 1:
            reason = f"Your checkpoint signed entry {self.kept.seq}, and the bundle starts at {first}."
            raise Fault(f"{reason} They cannot be compared: use a later checkpoint or a longer period.")


def _hashes_to(expected: str, salt: bytes, value: Any) -> bool:
    # orjson is far faster, and differs from RFC 8785 only on rare numbers and keys.
    quick = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    return sha256(salt + quick) == expected or sha256(salt + canonical(value)) == expected
