"""Honcho, made quiet and kept from leaving a process behind however the launcher or a child ends."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

import honcho.manager
from honcho.printer import Message, Printer
from honcho.process import Process

# Longer than a mail server may take to answer: a send that is killed ends with an unknown outcome.
GRACE_SECONDS = 30


class Supervisor(honcho.manager.Manager):
    def __init__(self, once_started: Callable[[], None]) -> None:
        super().__init__(_PlainPrinter(sys.stdout, prefix=False))
        self._process_ctor = _TetheredProcess
        self._once_started = once_started
        self.first_to_end: str | None = None

    def loop(self) -> None:
        honcho.manager.KILL_WAIT = GRACE_SECONDS
        super().loop()

    def terminate(self) -> None:
        if not self._all_started():  # Honcho cannot signal a process whose id it has not heard yet.
            threading.Timer(0.1, self.terminate).start()
            return
        if not self._terminating:
            self.first_to_end = next((name for name, state in self._processes.items() if "returncode" in state), None)
        super().terminate()

    def _start(self) -> None:
        super()._start()
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: self.terminate())
        threading.Thread(target=self._once_started, daemon=True).start()


class _PlainPrinter(Printer):
    def write(self, message: Message) -> None:
        if message.name != honcho.manager.SYSTEM_PRINTER_NAME:
            with contextlib.suppress(OSError):  # A closed terminal or pipe must not cut the shutdown short.
                super().write(message)


class _TetheredProcess(Process):
    """Runs in the small process that honcho puts between the launcher and each child."""

    def run(self, *args: Any, **kwargs: Any) -> None:
        signal.signal(signal.SIGHUP, lambda *_: None)
        threading.Thread(target=self._watch, daemon=True).start()
        super().run(*args, **kwargs)

    def _watch(self) -> None:
        launcher = multiprocessing.parent_process()
        assert launcher
        while self._child is None:
            time.sleep(0.05)
        while self._child.poll() is None:
            if wait([launcher.sentinel], timeout=0.2):
                self._signal_group(signal.SIGTERM)
                self._child.wait()
        # A killed web server leaves its workers running, and holding the pipe that honcho waits on.
        self._signal_group(signal.SIGKILL)

    def _signal_group(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, number)
