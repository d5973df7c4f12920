from django import forms
from django.utils.translation import gettext_lazy as _

from apps.console.forms.days import DaysForm
from apps.journal.mentions import search_term


class SearchForm(DaysForm):
    q = forms.CharField(label=_("Recipient or Message-ID"), required=False, max_length=500, widget=forms.SearchInput)

    field_order = ["q"]

    def clean_q(self) -> str:
        term = self.cleaned_data["q"] and search_term(self.cleaned_data["q"])
        if term is None:
            raise forms.ValidationError(_("Type a whole mail address, or a Message-ID."))
        return term
