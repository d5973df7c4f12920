"""What the writer and the verifier agree on. docs/bundle.md describes it."""

from collections.abc import Callable

FORMAT = "gardefou-evidence"
VERSION = 1

JOURNAL = "journal.jsonl"
EARLIER = "earlier.jsonl"
ACCEPTANCES = "acceptances.jsonl"
CHECKPOINTS = "checkpoints.txt"
CLOSING = "closing.json"
SIGNATURE = "closing.sig"
DIGESTED = (JOURNAL, EARLIER, ACCEPTANCES, CHECKPOINTS)

# Told how many entries are done, and how many there are.
Progress = Callable[[int, int], object]
PROGRESS_EVERY = 2000
