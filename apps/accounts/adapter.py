"""How allauth fits this project."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from apps.accounts import mails
from apps.accounts.system_mail import Delivery
from apps.core.client import client_ip
from apps.core.refusal import Code, Refusal
from apps.tenancy.models import User


class AccountAdapter(DefaultAccountAdapter):
    def get_client_ip(self, request: HttpRequest) -> str:
        return client_ip(request)

    def get_login_stages(self) -> list[str]:
        return ["apps.accounts.stage.SecondFactorStage"]

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("profile")

    def get_reset_password_from_key_url(self, key: str) -> str:
        user_id, token = key.split("-", 1)
        return settings.PUBLIC_URL + reverse("account_reset_password_from_key", args=[user_id, token])

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        self._report(mails.PASSWORD_RESET.send(email, user.language or get_language(), context["password_reset_url"]))

    def send_no_account_mail(self, email: str) -> None:
        """An unknown address gets a mail too, so that the page behaves alike and tells nobody who has an account."""
        link = settings.PUBLIC_URL + reverse("account_reset_password")
        self._report(mails.NO_ACCOUNT.send(email, get_language(), link))

    def _report(self, delivery: Delivery) -> None:
        if delivery is Delivery.FAILED:
            raise Refusal(Code.UNAVAILABLE, _("The mail could not be sent. Try again later, or tell the operator."))
        if delivery is Delivery.PRINTED:
            messages.warning(
                self.request, _("This Gardefou has no mail server. Its operator will find the mail in its console.")
            )
