from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Refusal
from apps.mailboxes.models import Security
from apps.mailboxes.servers import USUAL_PORTS, Server

_VERBATIM = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class SenderForm(forms.Form):
    address = forms.CharField(
        label=_("Mail address"),
        help_text=_("Your mails leave from this address, and replies come back to it."),
        widget=forms.TextInput({"inputmode": "email", **_VERBATIM}),
    )
    name = forms.CharField(
        label=_("Sender name (optional)"), help_text=_("Recipients see it beside the address."), required=False
    )

    def arguments(self) -> dict[str, Any]:
        return {"address": self.cleaned_data["address"], "name": self.cleaned_data["name"]}

    @contextmanager
    def showing_invalid_field(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            if "field" not in refusal.details:
                raise
            self.add_error(refusal.details["field"], refusal.message)


class MailboxForm(SenderForm):
    host = forms.CharField(
        label=_("Outgoing server (SMTP)"),
        help_text=_("Your mail provider's help pages give it. It looks like smtp.example.com."),
        widget=forms.TextInput(_VERBATIM),
    )
    security = forms.ChoiceField(
        label=_("Encryption"), choices=Security.choices, initial=Security.STARTTLS, widget=forms.RadioSelect
    )
    port = forms.IntegerField(
        label=_("Port (optional)"), help_text=_("Leave it empty to use the usual one."), required=False
    )
    username = forms.CharField(
        label=_("User name"),
        help_text=_("Often the mail address itself."),
        required=False,
        widget=forms.TextInput(_VERBATIM),
    )
    password = forms.CharField(
        label=_("Password"),
        help_text=_("Some providers ask for an app password here. It is stored encrypted and never shown again."),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.initial.get("username"):
            self.fields["password"].help_text = _(
                "Leave it empty to keep the stored one. Type it again if you change the server, encryption, port "
                "or user name."
            )

    def arguments(self) -> dict[str, Any]:
        typed = self.cleaned_data
        port = USUAL_PORTS[typed["security"]] if typed["port"] is None else typed["port"]
        server = Server(typed["host"], port, typed["security"], typed["username"], typed["password"])
        return super().arguments() | {"server": server}
