from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _


class CodeInput(forms.TextInput):
    def format_value(self, value: Any) -> None:
        """A code works once, so a form shown again never keeps it."""


class CodeField(forms.CharField):
    """Only collects the code: pass it to `second_factor.verify`."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("label", _("Code from your authenticator app"))
        options.setdefault("help_text", _("Six digits. One of your recovery codes also works."))
        attrs = {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
        super().__init__(max_length=40, widget=CodeInput(attrs), **options)
