"""What is measured once, after the load. Each function returns its line of the report."""

from time import perf_counter

import psutil

from tests.instance import Instance


def web_memory(instance: Instance) -> str:
    assert instance.process
    processes = psutil.Process(instance.process.pid).children(recursive=True)
    server = next(process for process in processes if "granian" in process.cmdline())
    size = max(worker.memory_info().rss for worker in server.children())
    return f"Web worker's memory: {size / 2**20:.0f} MB resident"


def warm_start(instance: Instance) -> str:
    instance.stop()
    start = perf_counter()
    instance.start()
    return f"Warm start: {perf_counter() - start:.1f} s"


FIGURES = [web_memory, warm_start]
