from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from apps.accounts.forms import CodeField
from apps.accounts.second_factor import is_enrolled
from apps.accounts.views.common import posted
from apps.compliance import privacy
from apps.core.addresses import clean_address
from apps.core.forms import showing_refusals
from apps.core.refusal import Code
from apps.grants.models import Acceptance
from apps.journal import retention
from apps.journal.erasing import Person
from apps.tenancy.actor import MemberRequest, require
from apps.tenancy.roles import Right


class RetentionForm(forms.Form):
    months = forms.IntegerField(
        label=_("Months to keep details"), min_value=retention.MIN_MONTHS, max_value=retention.MAX_MONTHS
    )
    confirmed = forms.BooleanField(label=_("I understand that these details cannot be restored"), required=False)


class PersonForm(forms.Form):
    """Posted, so that the address stays out of browser histories and server logs."""

    address = forms.CharField(label=_("Their mail address"), widget=forms.EmailInput({"autocomplete": "off"}))

    def clean_address(self) -> str:
        try:
            return clean_address(self.cleaned_data["address"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class ErasureForm(PersonForm):
    address = forms.CharField(widget=forms.HiddenInput)
    code = CodeField()


def personal_data(request: MemberRequest) -> HttpResponse:
    member = request.member
    require(member, Right.MANAGE if request.method == "POST" else Right.EXPORT_EVIDENCE)
    months = member.company.retention_months
    form = RetentionForm(posted(request), initial={"months": months})
    context = {"form": form, "months": months, "manages": member.may(Right.MANAGE), "person_form": PersonForm()}
    if form.is_valid():
        wanted = form.cleaned_data["months"]
        if wanted < months:
            context["cutoff"] = retention.cutoff(wanted)
        with showing_refusals(form):
            retention.set_retention(request.actor, **form.cleaned_data)
            messages.success(request, _("The retention period is saved."))
            return redirect("privacy")
    return render(request, "compliance/privacy/privacy.html", context)


def erase(request: MemberRequest) -> HttpResponse:
    require(request.member, Right.EXPORT_EVIDENCE)
    asked = PersonForm(posted(request))
    if asked.is_valid():
        with showing_refusals(asked, {Code.CONFLICT: "address"}):
            return _confirm(request, asked.cleaned_data["address"])
    return render(request, "compliance/privacy/erase.html", {"person_form": asked})


def _confirm(request: MemberRequest, address: str) -> HttpResponse:
    form = ErasureForm(request.POST if "code" in request.POST else None, initial={"address": address})
    if form.is_valid():
        with showing_refusals(form, {Code.SECOND_FACTOR_WRONG: "code"}):
            privacy.erase_person(request.actor, address, form.cleaned_data["code"])
            messages.success(request, _("This person's details are erased."))
            return redirect("privacy")
    person = Person.at(address)
    context: dict[str, Any] = {
        "form": form,
        "person": person,
        "unsent": privacy.unsent_work(person),
        "stored": privacy.stored_copies(request.member.company_id, person),
        "acceptances": Acceptance.objects.filter(account=person.address).count(),
        "is_enrolled": is_enrolled(request.user),
    }
    return render(request, "compliance/privacy/found.html", context)


urlpatterns = [path("privacy/", personal_data, name="privacy"), path("privacy/erase/", erase, name="erase-person")]
