"""`gardefou evidence verify`, which runs without Django."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from apps.compliance.bundle.archive import Fault
from apps.compliance.bundle.layout import Progress
from apps.compliance.bundle.verifying import Verified, verify
from apps.journal.signing import Statement

HELP = "Checks a bundle. It needs no database or server."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--public-key", type=_public_key, help="the server's key, or a file that holds it")
    parser.add_argument("--checkpoint", type=_checkpoint, help="a checkpoint kept outside, or a file that holds it")


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("gardefou evidence verify", description=HELP)
    add_arguments(parser)
    given = parser.parse_args(arguments)
    return run(given.file, given.public_key, given.checkpoint)


def run(file: Path, public_key: str | None, checkpoint: Statement | None) -> int:
    try:
        with progress_bar() as progress:
            verified = verify(file, public_key, checkpoint, progress)
    except Fault as fault:
        print(_printable(f"NOT VERIFIED. {fault}"), file=sys.stderr)
        return 1
    for line in _report(verified, public_key, checkpoint):
        print(_printable(line))
    return 0


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn on a terminal only."""
    with tqdm(unit=" entries", unit_scale=True, leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def _report(verified: Verified, public_key: str | None, kept: Statement | None) -> Iterator[str]:
    closing = verified.closing
    first, last = closing.first_seq, closing.last_seq
    yield f"Verified: {closing.company_name} ({closing.company}), signed at {closing.at}."
    yield f"  Entries: {first} to {last}" if first <= last else "  Entries: none in this period"
    yield f"  Earlier entries that they rest on: {verified.earlier}"
    yield f"  Entries whose details were erased: {verified.erased}"
    yield f"  Acceptances: {verified.acceptances}"
    yield f"  Sensitive actions: {verified.actions}. Each one that ran has its click or its acceptances."
    yield f"  Public key: {closing.public_key}"
    if verified.latest:
        yield f"  Checkpoint to keep: {verified.latest.as_text()}"
    if verified.erased:
        yield "Not proved: what the erased details said, or that erasing them was asked for."
    if not (public_key or kept):
        yield "Not proved: who signed. The key came from the bundle, and anyone can make one. Give --public-key."
    if not kept:
        yield "Not proved: that the key's holder did not rewrite or cut the history. Give an older --checkpoint."
        return
    yield f"Your checkpoint of {kept.at} matches: nothing up to entry {kept.seq} was rewritten since."
    if kept.seq < last:
        yield f"Not proved: that the key's holder did not rewrite what follows entry {kept.seq}."
    if verified.earlier:
        yield "Not proved: the earlier entries, for which only the key vouches. Export from the start to cover them."


def _printable(text: str) -> str:
    """A bundle's words must not drive the terminal or pass for a line of ours."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:1000])


def _public_key(given: str) -> str:
    shape = re.compile(r"\s*([0-9a-fA-F]{64})\s*")
    if match := shape.fullmatch(given) or shape.fullmatch(_content(given)):
        return match[1].lower()
    raise ArgumentTypeError("give the key's 64 hexadecimal digits, or a file that holds them")


def _checkpoint(given: str) -> Statement:
    if checkpoint := Statement.parse(given) or Statement.parse(_content(given)):
        return checkpoint
    raise ArgumentTypeError("give the whole line that starts with gardefou-checkpoint-1, or a file that holds it")


def _content(path: str) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(4096)
    except (OSError, ValueError):
        return ""
