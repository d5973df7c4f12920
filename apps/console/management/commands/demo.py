import argparse
import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from apps.accounts import second_factor
from apps.console import demo
from apps.core.refusal import Refusal
from apps.grants.vocabulary import MAX_CAP


class Command(BaseCommand):
    help = "Add a sample company with random credentials."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="Print its credentials as JSON.")
        parser.add_argument("--smtp", metavar="URL", help="Send through this server instead of the sandbox.")
        parser.add_argument("--send-cap", type=int, metavar="N", help="Let its AI send alone, N mails a day.")
        parser.add_argument(
            "--code",
            nargs="?",
            const="",
            metavar="COMPANY",
            help="Only print the (latest) sample Admin's 2FA code.",
        )

    def handle(
        self, *, as_json: bool, smtp: str | None, send_cap: int | None, code: str | None, **options: Any
    ) -> None:
        if send_cap is not None and not 0 <= send_cap <= MAX_CAP:
            raise CommandError(f"--send-cap must be between 0 and {MAX_CAP}.")
        try:
            self.stdout.write(
                _code(code) if code is not None else _describe(demo.create_sample(smtp, send_cap), as_json)
            )
        except Refusal as refusal:
            raise CommandError(refusal.message) from None


def _code(company_id: str) -> str:
    admin = demo.sample_admin(company_id)
    if admin is None:
        raise CommandError("There is no such sample company. Run `gardefou demo` first.")
    return second_factor.current_code(admin.user)


def _describe(sample: dict[str, Any], as_json: bool) -> str:
    if as_json:
        return json.dumps(sample, indent=2)
    members = [
        f"  {member['email']:<38}password {member['password']}   authenticator secret {member['totp_secret']}"
        for member in sample["members"].values()
    ]
    return "\n".join([f"Added the sample company {sample['company']}:", *members, "", *demo.how_to_try(sample["key"])])
