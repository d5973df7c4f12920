"""What is measured once, after the load. Each function returns its line of the report."""

from contextlib import suppress
from pathlib import Path
from time import perf_counter

from tests.instance import Instance


def web_memory(instance: Instance) -> str:
    assert instance.process
    sizes = [
        int(line.split()[1])
        for process in _family(Path(f"/proc/{instance.process.pid}"))
        if b"granian" in (process / "cmdline").read_bytes()
        for member in _family(process)
        for line in (member / "status").read_text().splitlines()
        if line.startswith("VmRSS:")
    ]
    return f"Web worker's memory: {f'{max(sizes) / 1024:.0f} MB resident' if sizes else 'measured on Linux only'}"


def warm_start(instance: Instance) -> str:
    instance.stop()
    start = perf_counter()
    instance.start()
    return f"Warm start: {perf_counter() - start:.1f} s"


def _family(parent: Path) -> list[Path]:
    family = [parent] if parent.exists() else []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{parent.name}\n" in status.read_text():
                family += _family(status.parent)
    return family


FIGURES = [web_memory, warm_start]
