"""Writes a period's evidence as a signed zip, in one pass over the chain."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.compliance.bundle import layout
from apps.compliance.bundle.citing import Citations
from apps.core.canonical import canonical, timestamp
from apps.core.refusal import Code, Refusal
from apps.journal.acting import active_member
from apps.journal.chain import GENESIS
from apps.journal.checkpoints import Checkpoint, signer
from apps.journal.models import Head
from apps.journal.period import Period
from apps.journal.sealing import report_break
from apps.journal.signing import Statement
from apps.journal.verifying import Broken, Checked, checked, walk
from apps.tenancy.actor import Actor, require
from apps.tenancy.models import Company
from apps.tenancy.roles import Right
from apps.tenancy.scoping import within

_CHUNK = 1 << 18


def write_bundle(actor: Actor, period: Period, binary_file: IO[bytes], progress: layout.Progress | None = None) -> None:
    """Checks the whole chain, whatever the period. After a refusal the file holds no signature: throw it away.

    Call it outside any transaction, so that the entry that tells of a break stays.
    """
    with within(actor.company_id):
        if actor.member_id:
            require(active_member(actor), Right.EXPORT_EVIDENCE)
        try:
            with ZipFile(binary_file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                _Writer(archive, Company.objects.get(pk=actor.company_id), period).write(progress)
        except Broken as broken:
            report_break(actor.company_id, broken.seq)
            sentence = _(
                "The journal is broken at entry %(seq)s, so nothing was signed. Tell whoever runs this server."
            )
            raise Refusal(Code.CONFLICT, sentence, seq=broken.seq) from None


class _Writer:
    def __init__(self, archive: ZipFile, company: Company, period: Period) -> None:
        self.archive, self.company, self.period = archive, company, period
        self.first, self.last = period.seqs()
        self.citations = Citations(self.first)
        self.previous = self.hash = GENESIS
        self.digests: dict[str, str] = {}
        self.signer = signer()
        self.at = timestamp(timezone.now())

    def write(self, progress: layout.Progress | None) -> None:
        self._add(layout.JOURNAL, self._journal(progress))
        self._add(layout.EARLIER, (_line(checked(seq)) for seq in self.citations.earlier_seqs()))
        self._add(layout.ACCEPTANCES, (canonical(each.as_record()) + b"\n" for each in self.citations.acceptances()))
        self._add(layout.CHECKPOINTS, (f"{each.as_text()}\n".encode() for each in self._checkpoints()))
        closing = canonical(self._closing())
        self.archive.writestr(layout.CLOSING, closing)
        self.archive.writestr(layout.SIGNATURE, self.signer.sign(closing))

    def _add(self, name: str, lines: Iterable[bytes]) -> None:
        digest, chunk = hashlib.sha256(), bytearray()
        with self.archive.open(name, "w", force_zip64=True) as member:
            for line in lines:
                chunk += line
                if len(chunk) > _CHUNK:
                    digest.update(chunk)
                    member.write(chunk)
                    chunk.clear()
            digest.update(chunk)
            member.write(chunk)
        self.digests[name] = digest.hexdigest()

    def _journal(self, progress: layout.Progress | None) -> Iterator[bytes]:
        total = Head.objects.values_list("seq", flat=True).first() or 0
        for seq, entry in enumerate(walk(), 1):
            if seq < self.first:
                self.previous = self.hash = entry.hash
            elif seq <= self.last:
                self.hash = entry.hash
                self.citations.note(entry.link)
                yield _line(entry)
            if progress and (seq == total or seq % layout.PROGRESS_EVERY == 0):
                progress(min(seq, total), total)

    def _checkpoints(self) -> Iterator[Statement]:
        """Those of the period, and a new one for its last entry, for the reader to keep."""
        stored = Checkpoint.objects.filter(seq__gte=self.first, seq__lte=self.last).order_by("seq")
        yield from (each.statement for each in stored.iterator())
        if self.last:
            yield Statement(self.company.id, self.last, self.hash, self.at).signed(self.signer)

    def _closing(self) -> dict[str, Any]:
        first_day, last_day = (day.isoformat() if day else None for day in self.period)
        return {
            "format": layout.FORMAT,
            "version": layout.VERSION,
            "company": self.company.id,
            "company_name": self.company.name,
            "time_zone": self.company.time_zone,
            "first_day": first_day,
            "last_day": last_day,
            "first_seq": self.first,
            "last_seq": self.last,
            "previous": self.previous,
            "hash": self.hash,
            "at": self.at,
            "public_key": self.signer.public_key,
            "files": self.digests,
        }


def _line(entry: Checked) -> bytes:
    personal = f'"salt":"{entry.salt}","details":{entry.details}' if entry.details else '"salt":null,"details":null'
    return entry.canonical[:-1] + f',"hash":"{entry.hash}",{personal}}}\n'.encode()
