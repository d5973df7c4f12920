import os
import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db.models import Q

from apps.compliance.bundle import command as verifier
from apps.compliance.bundle.writing import write_bundle
from apps.compliance.exports.telling import record_export
from apps.core.refusal import Refusal
from apps.journal.checkpoints import latest_checkpoint, signer
from apps.journal.period import Period
from apps.journal.sealing import report_break
from apps.journal.verifying import first_break
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Company
from apps.tenancy.scoping import within


class Command(BaseCommand):
    help = "Exports and verifies signed evidence."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(required=True, dest="verb")
        export = verbs.add_parser("export", help="Writes a company's signed bundle.")
        verifier.add_arguments(verbs.add_parser("verify", help=verifier.HELP))
        check = verbs.add_parser("check", help="Checks a company's stored journal against its checkpoints.")
        verbs.add_parser("public-key", help="Prints the key that verifies this server's signatures.")
        for each in (export, check):
            each.add_argument("--company", required=True, help="its id or its exact name")
        export.add_argument("--out", required=True, type=Path, help="the zip to write")
        for flag, name in (("--from", "first_day"), ("--to", "last_day")):
            export.add_argument(flag, dest=name, type=day, metavar="YYYY-MM-DD", help="included, in the company's time")

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "export":
            self._export(
                _company(options["company"]), Period(options["first_day"], options["last_day"]), options["out"]
            )
        elif verb == "check":
            self._check(_company(options["company"]))
        elif verb == "verify":
            sys.exit(verifier.run(options["file"], options["public_key"], options["checkpoint"]))
        else:
            self.stdout.write(signer().public_key)

    def _export(self, company: Company, period: Period, out: Path) -> None:
        if period.first_day and period.last_day and period.first_day > period.last_day:
            raise CommandError("--from is after --to.")
        actor = Actor(company.id, door=Door.COMMAND)
        try:
            if out.exists() and not out.is_file():
                raise CommandError(f"Cannot write {out}: --out must name an ordinary file.")
            with TemporaryDirectory(dir=out.parent, prefix=".gardefou-") as folder:
                draft = Path(folder, "bundle.zip")
                draft.touch(0o600)
                with draft.open("wb") as file, verifier.progress_bar() as progress:
                    write_bundle(actor, period, file, progress)
                    file.flush()
                    os.fsync(file.fileno())
                days = {name: each.isoformat() for name, each in period._asdict().items() if each}
                record_export(actor, "bundle", "zip", **days)
                draft.replace(out)
        except OSError as error:
            raise CommandError(f"Cannot write {out}: {error.strerror}.") from None
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        self.stdout.write(f"Wrote {out}. Anyone can check it:")
        self.stdout.write(f"gardefou evidence verify {out} --public-key {signer().public_key}")

    def _check(self, company: Company) -> None:
        if (seq := first_break(company.id)) is not None:
            report_break(company.id, seq)
            raise CommandError(f"First bad entry: {seq}. It, or the acceptance that it records, is changed or missing.")
        with within(company.id):
            latest = latest_checkpoint()
        self.stdout.write(f"The journal of {company.name} is whole.")
        self.stdout.write(f"Latest checkpoint: {latest.as_text()}" if latest else "It has no checkpoint yet.")


def day(text: str) -> date:
    """Named for argparse's message: "invalid day value"."""
    return date.fromisoformat(text)


def _company(given: str) -> Company:
    given = given.encode(errors="replace").decode()
    found = list(Company.objects.filter(Q(pk=given) | Q(name=given)).order_by("pk"))
    found = [company for company in found if company.id == given] or found
    if not found:
        raise CommandError(f"No company has the id or the exact name “{given}”.")
    if len(found) > 1:
        raise CommandError(f"Several companies have this name. Give an id: {', '.join(each.id for each in found)}.")
    return found[0]
