from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from apps.journal.mentions import search_term


def _day(label: Any) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=[MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))],
    )


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Recipient or Message-ID"), required=False, max_length=500, widget=forms.SearchInput)
    first_day = _day(_("First day"))
    last_day = _day(_("Last day"))

    def clean_q(self) -> str:
        term = self.cleaned_data["q"] and search_term(self.cleaned_data["q"])
        if term is None:
            raise forms.ValidationError(_("Type a whole mail address, or a Message-ID."))
        return term

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and last < first:
            self.add_error("last_day", _("The last day cannot be before the first day."))
