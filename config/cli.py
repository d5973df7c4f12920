"""The `gardefou` command."""

import argparse
import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, connection

from config.database import migrate
from config.launch.address import Address, add_address_arguments


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    # Celery puts the current folder first, where another project's `apps` would hide ours.
    if sys.path[0] == os.getcwd():  # noqa: PTH109
        sys.path.append(sys.path.pop(0))
    try:
        _run(sys.argv[1:] or ["help"])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    command, *options = arguments
    if command in ("--version", "version"):
        print(f"gardefou {version('gardefou')}")
        return
    if arguments[:2] == ["evidence", "verify"]:
        # An outsider runs this with no instance, so it must come before any setting is read.
        from apps.compliance.bundle.command import main as verify

        sys.exit(verify(options[1:]))
    if command == "start":
        _default_public_url(options)
    django.setup()
    if command in ("help", "--help", "-h") and not options:
        print(_help())
        return
    if command in _own_commands() and not {"--help", "-h"} & set(options):
        _open_database()
    execute_from_command_line(["gardefou", *arguments])


def _default_public_url(options: list[str]) -> None:
    parser = argparse.ArgumentParser("gardefou start", add_help=False)
    add_address_arguments(parser)
    given, _ = parser.parse_known_args(options)
    if not os.environ.get("GARDEFOU_URL"):
        os.environ["GARDEFOU_URL"] = Address(given.host, given.port).url


def _open_database() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        sys.exit(f"Cannot open the database (see DATABASE_URL): {str(error).splitlines()[0]}")
    migrate()


def _own_commands() -> dict[str, str]:
    return {name: app for name, app in get_commands().items() if app.startswith("apps.")}


def _help() -> str:
    commands = _own_commands()
    width = max(map(len, commands))
    names = sorted(commands, key=lambda name: (name != "start", name))
    return "\n".join(
        [
            "Usage: gardefou COMMAND [options]",
            "",
            *(f"  {name:{width}}  {load_command_class(commands[name], name).help}" for name in names),
            "",
            "`gardefou COMMAND --help` gives a command's options, and `gardefou --version` the version.",
            "Django's management commands work too: `gardefou help --commands` lists them.",
        ]
    )
