"""Exports, verification and journal pages on a large journal. Django must be set up on the instance's database."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any

import psutil
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.console.demo import FIRST_MAIL, create_sample
from apps.core import sql
from apps.core.ids import new_id
from apps.gate.deciding import approve
from apps.gate.operation import OPERATIONS
from apps.gate.performing import perform
from apps.grants.models import Connection
from apps.jobs.models import Job, JobState
from apps.journal.chain import Link
from apps.journal.models import Entry, Head
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Member
from apps.tenancy.roles import Role
from apps.tenancy.scoping import within
from bench.load import Wrong
from tests.instance import wait_until

COLUMNS = (*Link._fields, "hash", "salt", "details", "kind")
INSERT = f"INSERT INTO journal_entry ({', '.join(COLUMNS)}) VALUES ({', '.join(['%s'] * len(COLUMNS))})"
BETWEEN_ENTRIES = timedelta(seconds=30)
GARDEFOU = [sys.executable, "manage.py"]
WRITE_TABLE = """
from apps.compliance.exports import formats, journal
from apps.tenancy.scoping import within
with within({company!r}), open({path!r}, "wb") as file:
    formats.write_table(journal.journal_table(journal.JournalFilter().stream(lambda *_: None)), {format!r}, file)
"""


def measure(entries: int) -> Iterator[str]:
    """The lines of the report."""
    company = create_sample(send_cap=10)["company"]
    with within(company), TemporaryDirectory() as folder:
        _fill(company, entries)
        yield f"A journal of {Head.objects.get().seq:,} entries:"
        bundle = Path(folder, "bundle.zip")
        yield _timed("bundle export", ["evidence", "export", "--company", company, "--out", str(bundle)], bundle)
        yield _timed("bundle verification", ["evidence", "verify", str(bundle)], bundle)
        for format in ("csv", "json"):
            table = Path(folder, "table")
            script = WRITE_TABLE.format(company=company, path=str(table), format=format)
            yield _timed(f"{format.upper()} export", ["shell", "--no-imports", "-c", script], table)
        yield from _pages(entries)


def _fill(company: str, entries: int) -> None:
    rows = _copies(_one_round(company), Head.objects.get(), entries)
    while batch := list(islice(rows, 5000)):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(INSERT, batch)
            Head.objects.update(seq=batch[-1][1], hash=batch[-1][-4])
    if connection.vendor == "postgresql":
        sql.execute("ANALYZE journal_entry", [])


def _one_round(company: str) -> list[tuple[Any, ...]]:
    """Real entries to copy: a mail sent alone, one approved, their outcomes, four reads and a refusal."""
    before, link = Head.objects.get().seq, Connection.objects.get()
    ai = Actor(company, link.member_id, link.id, Door.MCP, "198.51.100.4")
    send = OPERATIONS["mail_send_message"]
    perform(ai, send, FIRST_MAIL)
    action_id = perform(ai, send, FIRST_MAIL | {"subject": "Your invoice", "ask_approval": True}).body()["action_id"]
    approve(Actor(company, Member.objects.get(role=Role.ADMIN).id, door=Door.PAGE), action_id)
    for _ in range(4):
        perform(ai, OPERATIONS["mail_get_pending_action"], {"action_id": action_id})
    perform(ai, send, {})
    wait_until(lambda: Job.objects.filter(state=JobState.DONE, action_id__startswith="act_").count() == 2)
    return list(Entry.objects.filter(seq__gt=before).order_by("seq").values_list(*COLUMNS))


def _copies(one_round: list[tuple[Any, ...]], head: Head, entries: int) -> Iterator[list[Any]]:
    """Whole rounds, each with its own actions. Copies keep their model's details, and are not searchable by address."""
    seqs, previous, at = count(head.seq + 1), head.hash, timezone.now()
    models = [(Link(*row[:-4]), row[-3:]) for row in one_round]
    for _ in range(entries // len(models)):
        actions = {action: new_id("act") for action in {link.action_id for link, _rest in models} if action}
        for model, rest in models:
            at += BETWEEN_ENTRIES
            link = model._replace(seq=next(seqs), at=at, action_id=actions.get(model.action_id or ""))
            previous = link.hash(previous)
            yield [*link[:2], sql.to_database(at), *link[3:], previous, *rest]


def _timed(name: str, arguments: list[str], file: Path) -> str:
    """In a process of its own, start-up included."""
    start, peak, cpu = perf_counter(), 0, 0.0
    process = psutil.Popen([*GARDEFOU, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        sleep(0.05)
    if process.returncode:
        raise Wrong(f"{name} failed")
    figures = f"{perf_counter() - start:.1f} s ({cpu:.1f} s of CPU), {peak / 2**20:.0f} MB resident"
    return f"  {name}: {figures}, a file of {file.stat().st_size / 2**20:.0f} MB"


def _pages(entries: int) -> Iterator[str]:
    client = Client(headers={"host": "localhost"})
    client.force_login(Member.objects.get(role=Role.COMPLIANCE).user)
    midway = (timezone.now() + BETWEEN_ENTRIES * (entries // 2)).date()
    journal = reverse("journal")
    for name, address in {
        "first page": journal,
        "a page halfway": f"{journal}?cursor={entries // 2}",
        "a product with no entry": reverse("product-journal", args=["lead"]),
        "changes of rights": f"{journal}?kind=rights",
        "a connection's refusals": f"{journal}?kind=refusals&connection={Connection.objects.get().id}",
        "one day": f"{journal}?first_day={midway}&last_day={midway}",
    }.items():
        times = []
        for _ in range(5):
            start = perf_counter()
            if (status := client.get(address).status_code) != 200:
                raise Wrong(f"{address} answered {status}")
            times.append(perf_counter() - start)
        yield f"  journal, {name}: {median(times) * 1000:.0f} ms"
