from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.utils.translation import gettext_lazy as _

from apps.accounts import companies
from apps.accounts.second_factor import new_secret
from apps.accounts.users import unsaved_user
from apps.core.refusal import Refusal
from apps.core.text import one_line
from apps.tenancy.models import Company, User
from apps.tenancy.roles import Product, Role

EMAIL = _("E-mail address")
PASSWORD_HELP = _("At least 12 characters. A few unrelated words work well.")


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


class CodeForm(forms.Form):
    code = CodeField()


class EnrolForm(forms.Form):
    """The secret travels signed in the form until it is confirmed, because a session would store it in clear."""

    signed_secret = forms.CharField(widget=forms.HiddenInput, required=False)
    code = CodeField(label=_("Code shown by the app"), help_text=_("Six digits."))
    present_code = CodeField(label=_("Code from the app you are replacing"))

    def __init__(self, data: Any, user: User, *, replacing: bool) -> None:
        signer = signing.TimestampSigner(salt=f"enrolment:{user.pk}")
        self.restarted = False
        try:
            self.secret = signer.unsign((data or {}).get("signed_secret", ""), max_age=60 * 60)
        except signing.BadSignature:
            self.secret = new_secret()
            self.restarted = data is not None
            data = None
        super().__init__(data, initial={"signed_secret": signer.sign(self.secret)})
        if not replacing:
            del self.fields["present_code"]


class NameField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label=_("Your name"), widget=forms.TextInput({"autocomplete": "name"}))

    def clean(self, value: Any) -> str:
        try:
            return one_line(super().clean(value), companies.NAME_LENGTH)
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class ProfileForm(forms.Form):
    name = NameField()
    language = forms.ChoiceField(
        label=_("Language"), required=False, choices=[("", _("Same as my browser")), *settings.LANGUAGES]
    )


class NewUserForm(forms.Form):
    name = NameField()
    password = forms.CharField(
        label=_("Choose a password"),
        help_text=PASSWORD_HELP,
        strip=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, data: Any, email: str = "") -> None:
        super().__init__(data)
        self.address = email

    def clean(self) -> None:
        self.address = self.cleaned_data.get("email", self.address)
        if password := self.cleaned_data.get("password"):
            try:
                validate_password(password, User(email=self.address, name=self.cleaned_data.get("name", "")))
            except forms.ValidationError as error:
                self.add_error("password", error)

    def unsaved_user(self) -> User:
        return unsaved_user(self.address, self.cleaned_data["name"], self.cleaned_data["password"])


def _time_zones() -> list[tuple[str, str]]:
    return [(zone, zone.replace("_", " ")) for zone in sorted(available_timezones()) if "/" in zone or zone == "UTC"]


class SetUpForm(NewUserForm):
    email = forms.EmailField(label=EMAIL, max_length=254, widget=forms.EmailInput({"autocomplete": "username"}))
    company_name = forms.CharField(label=_("Company name"), max_length=companies.NAME_LENGTH)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        help_text=_("Daily caps start again at midnight in this time zone."),
        choices=_time_zones,
        initial=companies.DEFAULT_TIME_ZONE,
    )
    language = forms.ChoiceField(
        label=_("Company language"),
        help_text=_("Used for the notices that Gardefou adds to what you send."),
        choices=settings.LANGUAGES,
        initial=companies.DEFAULT_LANGUAGE,
    )

    field_order = ["name", "email", "password"]


class AccessForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role, initial=Role.USER)
    products = forms.MultipleChoiceField(
        label=_("Products"),
        help_text=_("For Developers and Users. An Admin works in all of them, Compliance in none."),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, company: Company, **options: Any) -> None:
        super().__init__(data, **options)
        products: Any = self.fields["products"]
        products.choices = [choice for choice in Product.choices if choice[0] in company.products]
        products.initial = company.products


class InviteForm(AccessForm):
    email = forms.EmailField(label=EMAIL, max_length=254, widget=forms.EmailInput({"autocomplete": "off"}))

    field_order = ["email"]
