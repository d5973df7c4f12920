import argparse
import errno
import time
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connections

from apps.accounts.first_run import set_up_link
from config.launch import processes
from config.launch.address import Address, add_address_arguments
from config.launch.supervisor import Supervisor


class Command(BaseCommand):
    help = "Run the web server, the job worker and the scheduler."
    # The checks and the banner's links both load every view, which the web server should not have to wait for.
    requires_system_checks = []

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="Keep a sample company, and print how to try it.")
        add_address_arguments(parser)
        parser.add_argument("--workers", type=int, default=1, help="Web server processes (default: %(default)s).")

    def handle(self, *, demo: bool, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        address = _claim(Address(host, port))
        _remember_public_url()
        connections.close_all()

        supervisor = Supervisor(once_started=lambda: self._announce(address, demo))
        for name, command in processes.commands(address, workers).items():
            supervisor.add_process(name, command, env=processes.environment(), cwd=settings.CODE_DIR)
        supervisor.loop()
        if supervisor.first_to_end:
            raise CommandError(f"The {supervisor.first_to_end} ended unexpectedly, so Gardefou stopped.")

    def _announce(self, address: Address, demo: bool) -> None:
        banner = _banner(demo)
        connections.close_all()
        while not address.answers():
            time.sleep(0.05)
        self.stdout.write("\n".join(banner) + "\n\n")
        self.stdout.flush()


def _claim(address: Address) -> Address:
    try:
        return Address(address.claim(), address.port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {address.port} is already in use. Stop what uses it, or choose another with --port."
            ) from error
        raise CommandError(f"Cannot listen on {address.host}, port {address.port}: {error.strerror}.") from error


def _remember_public_url() -> None:
    """Lets a command run from another terminal print links that lead to this server."""
    if settings.HTTPS:  # An https address is only valid with its count of proxies, which comes from the environment.
        settings.LAST_URL_FILE.unlink(missing_ok=True)
    else:
        settings.LAST_URL_FILE.write_text(settings.PUBLIC_URL)


def _banner(demo: bool) -> list[str]:
    lines = [f"Gardefou is running at {settings.PUBLIC_URL} (Ctrl+C stops it).", f"Its data is in {settings.DATA_DIR}"]
    if link := set_up_link():
        lines += ["", "Create the operator's account and your company with this one-time link:", f"  {link}"]
    if demo:
        from apps.console.demo import welcome

        lines += ["", *welcome()]
    return lines
