from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from bench.load import Call, Client, Timing, Wrong, drive

CLIENTS = 16


def always(call: Call) -> Client:
    return lambda: call


@dataclass
class Subject:
    """One kind of call to one server."""

    port: int
    # One for each company. The clients are shared out among them.
    callers: Sequence[Client]
    # Counts of rows, each of which must grow by one with every call.
    rows: dict[str, Callable[[], int]] = field(default_factory=dict)
    # The most calls that a client makes before `settle`, which is not timed, has to run.
    burst: int = 100_000
    settle: Callable[[], object] = lambda: None

    def turn(self, seconds: float) -> Timing:
        clients = list(islice(cycle(self.callers), CLIENTS))
        before = {name: count() for name, count in self.rows.items()}
        timing = Timing()
        while timing.seconds < seconds:
            timing += drive(self.port, clients, seconds - timing.seconds, self.burst)
            self.settle()
        for name, count in self.rows.items():
            if (added := count() - before[name]) != len(timing.latencies):
                raise Wrong(f"{len(timing.latencies)} calls left {added} {name}.")
        return timing
