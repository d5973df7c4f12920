import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.addresses import clean_address
from apps.gate.screen import OperationForm
from apps.mail.operations.send import MAX_RECIPIENTS, MAX_SUBJECT, MAX_TEXT
from apps.mailboxes.senders import mailboxes


class ComposeForm(OperationForm):
    from_address = forms.ChoiceField(label=_("Send from"), required=False)
    to = forms.CharField(
        label=_("Recipients"), help_text=_("Separate addresses with commas. Each gets a mail of its own.")
    )
    subject = forms.CharField(label=_("Subject"), max_length=MAX_SUBJECT)
    text = forms.CharField(label=_("Text"), max_length=MAX_TEXT, widget=forms.Textarea({"rows": 12}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["from_address"].choices = [  # type: ignore[attr-defined]
            (mailbox.address, _("Sandbox: nothing really leaves") if mailbox.is_sandbox else mailbox.address)
            for mailbox in mailboxes()
        ]

    def clean_to(self) -> list[str]:
        typed = re.findall(r"[^\s,;]+", self.cleaned_data["to"])
        if not 1 <= len(typed) <= MAX_RECIPIENTS:
            raise forms.ValidationError(_("Give between 1 and %(limit)s addresses."), params={"limit": MAX_RECIPIENTS})
        for address in typed:
            try:
                clean_address(address)
            except ValueError as error:
                values = {"address": address[:80], "problem": error}
                raise forms.ValidationError(_("“%(address)s”: %(problem)s"), params=values) from None
        return typed

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")
