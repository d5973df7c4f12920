"""Reads a zip that anyone may have made, in bounded memory."""

import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from apps.compliance.bundle import layout

MAX_LINE = 8 << 20
MAX_FILE = 64 << 30
# Our own compression never reaches half of this, even on one letter repeated.
MAX_RATIO = 500
_BUFFER = 1 << 18
# What reading JSON of the wrong shape raises.
MALFORMED = (AttributeError, KeyError, RecursionError, TypeError, ValueError)


class Fault(Exception):
    """Why a bundle does not verify, as a sentence."""


class _File(io.BufferedReader):
    def read(self, size: int | None = -1, /) -> bytes:
        # `zipfile` loads the list of files whole. Nothing else asks for so much at once.
        if size and size > 4 * _BUFFER:
            raise Fault("This is not an evidence bundle: the zip lists far too many files.")
        return super().read(size)


class Archive:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        # Of each file that was read to its end.
        self.digests: dict[str, str] = {}
        if layout.CLOSING not in archive.namelist():
            raise Fault(f"This is not an evidence bundle, or not a finished one: it has no {layout.CLOSING}.")
        for member in archive.infolist():
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
                raise Fault(f"{member.filename[:80]} is encrypted, or compressed in a way that no bundle is.")
            if member.file_size > min(MAX_FILE, max(MAX_LINE, member.compress_size * MAX_RATIO)):
                raise Fault(f"{member.filename[:80]} is too large: it would unpack to {member.file_size:,} bytes.")

    def require_the_usual_files(self) -> None:
        names = self._archive.namelist()
        for name in (*layout.DIGESTED, layout.CLOSING, layout.SIGNATURE):
            if name not in names:
                raise Fault(f"The bundle is incomplete: {name} is missing.")
            names.remove(name)
        if names:
            raise Fault(f"The bundle holds a file that nobody signed: {names[0][:80]}.")

    def small(self, name: str) -> bytes:
        with self._archive.open(name) as member:
            content = member.read(_BUFFER + 1)
        if len(content) > _BUFFER:
            raise Fault(f"{name} is too large.")
        return content

    def lines(self, name: str) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with io.BufferedReader(self._archive.open(name), _BUFFER) as member:  # type: ignore[type-var]
            for number, line in enumerate(iter(lambda: member.readline(MAX_LINE + 1), b""), 1):
                if len(line) > MAX_LINE:
                    raise Fault(f"Line {number} of {name} is too long: it goes on for over {MAX_LINE >> 20} MB.")
                digest.update(line)
                yield line
        self.digests[name] = digest.hexdigest()


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    try:
        file = _File(io.FileIO(path))
    except OSError as error:
        raise Fault(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file, ZipFile(file) as archive:
            yield Archive(archive)
    except (BadZipFile, EOFError, NotImplementedError, OSError, OverflowError, ValueError, zlib.error):
        raise Fault("This file is not a zip, or it is truncated or damaged. Download or export it again.") from None
