"""The benchmark on one database: PostgreSQL if DATABASE_URL names one, or else SQLite."""

import gc
import os
import sqlite3
import sys
from argparse import Namespace
from contextlib import ExitStack

import django
from django.db import connections

from bench import report
from bench.figures import FIGURES
from bench.load import Timing, Wrong
from bench.options import parse
from bench.subject import CLIENTS, Subject
from tests.instance import POSTGRES_URL, Instance, postgres

RAISED_LIMITS = dict.fromkeys(["GARDEFOU_CALLS_PER_MINUTE", "GARDEFOU_CALLS_PER_DAY"], "1000000000")
WARM_UP_SECONDS = 1


def run(options: Namespace, stack: ExitStack) -> None:
    print(f"\n== {_database()}: {CLIENTS} clients, {options.rounds} x {options.seconds:g} s", flush=True)
    instance = stack.enter_context(Instance(env=RAISED_LIMITS))
    # This process makes the companies and counts the rows, so it joins the instance's database.
    os.environ.clear()
    os.environ.update(instance.env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    stack.callback(connections.close_all)
    from bench import evidence, peer
    from bench.ours import Ours

    if options.evidence or options.smoke:
        for line in evidence.measure(1000 if options.smoke else 1_000_000):
            print(line, flush=True)
    if options.evidence:
        return
    ours = Ours(instance.port)
    subjects = {
        name: peer.start(stack, name, ours.messages) if name in peer.PEERS else ours.subjects()[name]()
        for name in options.subjects
    }
    gc.freeze()  # Or the driver would pause to walk through Django, and charge that to the server.
    try:
        turns = _alternate(subjects, options.rounds, options.seconds)
    except Exception:
        print(instance.log[-4000:], file=sys.stderr)
        raise
    ours.verify_chains()
    report.show(turns)
    print()
    for figure in FIGURES:
        print(figure(instance))
    print("Every reply was right, every row was stored, and every journal verifies.")
    if options.smoke:
        print("This was a smoke run: its figures mean nothing.")


def _alternate(subjects: dict[str, Subject], rounds: int, seconds: float) -> dict[str, list[Timing]]:
    turns: dict[str, list[Timing]] = {name: [] for name in subjects}
    order = list(subjects)
    for length in [min(seconds, WARM_UP_SECONDS), *[seconds] * rounds]:
        for name in order:
            try:
                turns[name].append(subjects[name].turn(length))
            except Wrong as wrong:
                raise Wrong(f"{name}: {wrong}") from None
        order.reverse()
    return {name: timed for name, (_warm_up, *timed) in turns.items()}


def _database() -> str:
    if not POSTGRES_URL:
        return f"SQLite {sqlite3.sqlite_version}"
    version, fsync, commit = (
        postgres(f"SHOW {name}")[0][0] for name in ("server_version", "fsync", "synchronous_commit")
    )
    return f"PostgreSQL {version.split()[0]}" + (", commits NOT durable" if "off" in (fsync, commit) else "")


if __name__ == "__main__":
    with ExitStack() as cleanup:
        run(parse(), cleanup)
