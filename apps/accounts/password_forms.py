"""allauth's forms, in our words."""

from typing import Any

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.accounts.forms import EMAIL, PASSWORD_HELP

LABELS = {
    "login": EMAIL,
    "email": EMAIL,
    "password": _("Password"),
    "oldpassword": _("Current password"),
    "password1": _("New password"),
    "password2": _("New password, again"),
}


class Reworded:
    fields: dict[str, forms.Field]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label = LABELS[name]
            field.help_text = PASSWORD_HELP if name == "password1" else ""
            field.widget.attrs.pop("placeholder", None)


class SignInForm(Reworded, allauth.LoginForm):
    pass


class ChangeForm(Reworded, allauth.ChangePasswordForm):
    pass


class ResetForm(Reworded, allauth.ResetPasswordKeyForm):
    pass


class AskResetForm(Reworded, allauth.ResetPasswordForm):
    def save(self, request: HttpRequest, **kwargs: Any) -> str:
        if self.users:
            return super().save(request, **kwargs)
        get_adapter(request).send_no_account_mail(self.cleaned_data["email"])
        return self.cleaned_data["email"]
