from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.accounts.companies import DEFAULT_LANGUAGE, DEFAULT_TIME_ZONE
from apps.accounts.invitations import LIFE, invite_to_new_company, mail_invitation
from apps.accounts.system_mail import Delivery
from apps.core.refusal import Refusal


class Command(BaseCommand):
    help = "Adds a company and invites its first Admin."

    def add_arguments(self, parser: CommandParser) -> None:
        create = parser.add_subparsers(required=True, metavar="create").add_parser("create", help=self.help)
        create.add_argument("--name", required=True)
        create.add_argument("--admin-email", required=True)
        create.add_argument("--time-zone", default=DEFAULT_TIME_ZONE, help="default: %(default)s")
        create.add_argument(
            "--language", default=DEFAULT_LANGUAGE, choices=dict(settings.LANGUAGES), help="default: %(default)s"
        )

    def handle(self, *, name: str, admin_email: str, time_zone: str, language: str, **_options: Any) -> None:
        try:
            invitation, link = invite_to_new_company(name, admin_email, time_zone=time_zone, language=language)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        sent = mail_invitation(invitation, link) is Delivery.SENT
        self.stdout.write(f"Created {invitation.company.name} ({invitation.company_id}).")
        self.stdout.write(
            f"The invitation was mailed to {invitation.email}."
            if sent
            else f"No mail was sent: give the link to {invitation.email} yourself."
        )
        self.stdout.write(f"It works once, for {LIFE.days} days:\n{link}")
