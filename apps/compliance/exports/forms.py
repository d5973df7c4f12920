from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.compliance.exports.acceptances import AcceptanceFilter, Force
from apps.compliance.exports.journal import JournalFilter
from apps.compliance.models import Export
from apps.console.forms.days import DaysForm
from apps.grants.models import Acceptance, Connection
from apps.tenancy.models import Member
from apps.tenancy.roles import Product


class PeriodForm(DaysForm):
    product = forms.ChoiceField(label=_("Product"), required=False, choices=[("", _("All products")), *Product.choices])


class AcceptanceFilterForm(PeriodForm):
    member_id = forms.ChoiceField(label=_("Accepted by"), required=False)
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("In force or superseded")), *Force.choices]
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        people = Member.objects.filter(id__in=Acceptance.objects.values("member")).order_by("user__email")
        field: Any = self.fields["member_id"]
        field.choices = [("", _("Anyone")), *people.values_list("id", "user__email")]

    @property
    def wanted(self) -> AcceptanceFilter:
        return AcceptanceFilter(**self.cleaned_data)


class ExportForm(PeriodForm):
    format = forms.ChoiceField(
        label=_("What to export"),
        help_text=_(
            "The signed bundle is the proof to give an outsider. The journal alone is for reading and sorting."
        ),
        choices=Export.Content.choices,
        initial=Export.Content.BUNDLE,
        widget=forms.RadioSelect,
    )
    connection_id = forms.ChoiceField(label=_("Connection"), required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        connections = Connection.objects.select_related("member__user").order_by("name", "id")
        named = ((each.id, f"{each.name} · {each.member}") for each in connections)
        field: Any = self.fields["connection_id"]
        field.choices = [("", _("All connections and people")), *named]

    @property
    def wanted(self) -> JournalFilter:
        return JournalFilter(**{name: value for name, value in self.cleaned_data.items() if name != "format"})
