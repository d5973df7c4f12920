from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.accounts.forms import CodeField, NameField
from apps.grants.accepting import Consent
from apps.grants.warnings import WarningText


class ConsentForm(forms.Form):
    seal = forms.CharField(widget=forms.HiddenInput)
    ticked = forms.BooleanField(error_messages={"required": _("Tick the box to say that you have read the warning.")})
    typed_name = NameField()
    code = CodeField()

    def consent(self) -> Consent:
        return Consent(**self.cleaned_data)

    def under(self, warning: WarningText) -> "ConsentForm":
        """The form to draw under this text. A tick that was given to another text is not kept."""
        initial: dict[str, Any] = {"seal": warning.seal, "typed_name": self.data.get("typed_name")}
        form = self if self.data.get("seal") == warning.seal else ConsentForm(initial=initial)
        form["ticked"].label = warning.statement
        return form
