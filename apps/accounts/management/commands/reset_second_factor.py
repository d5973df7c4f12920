from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from apps.accounts import enrolment, mails
from apps.accounts.memberships import memberships_of
from apps.accounts.system_mail import Delivery
from apps.core.refusal import Refusal
from apps.tenancy.models import User


class Command(BaseCommand):
    help = "Removes a user's second factor and recovery codes, signs them out everywhere and tells them by mail."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)

    def handle(self, *, email: str, **_options: Any) -> None:
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise CommandError(f"No account has the address {email}.")
        try:
            enrolment.reset(user)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
        language = user.language or next((member.company.language for member in memberships_of(user)), None)
        delivery = mails.SECOND_FACTOR_RESET.send(user.email, language, settings.PUBLIC_URL + reverse("second-factor"))
        self.stdout.write(f"{user.email} has no second factor any more, and is signed out everywhere.")
        self.stdout.write("They were told by mail." if delivery is Delivery.SENT else "No mail was sent: tell them.")
