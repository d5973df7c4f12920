"""`console/connections/fields.html` draws each of these forms."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core import signing
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.console.forms.settings import SettingsForm
from apps.grants import wording
from apps.grants.changes import Wanted
from apps.grants.changing import may_ask, policies_in_the_way
from apps.grants.models import Connection, Policy
from apps.grants.vocabulary import (
    EVIDENCE,
    FIRST_CONNECTION_CAPS,
    PLAIN_SCRIPT,
    SCOPES,
    SENSITIVE_SCOPES,
    TIGHTEN,
    Effect,
    Mode,
    Settings,
    first_settings,
    product_scopes,
    scope_of,
    scopes_open_to,
)
from apps.tenancy.models import Member
from apps.tenancy.roles import Product, Right

LONGEST_LIFE = timedelta(days=3653)
SCOPE_HELP = {
    TIGHTEN: _("It can tighten settings or stop AIs, as far as its member may. It can never loosen anything."),
    EVIDENCE: _("It can read the acceptances and the journal."),
}


class ScopesForm(SettingsForm):
    """What `viewer` gives to a connection of `owner`."""

    open_policies = forms.BooleanField(
        label=_("Also set the products' AI settings to “Alone” where needed"),
        help_text=_("Nothing runs alone unless the product says so too. One warning then covers both."),
        required=False,
    )

    def __init__(self, data: Any, current: Settings, viewer: Member, owner: Member, *, offers_looser: bool) -> None:
        super().__init__(data, current, offers_looser=offers_looser)
        self.owner = owner
        self.is_admin = viewer.may(Right.LOOSEN)
        self.owner_works = owner.may(Right.WORK)
        open_to_owner = scopes_open_to(owner.role, owner.open_products) if offers_looser else []
        self.offered = [scope for scope in SCOPES if current.get(scope) or scope in open_to_owner]
        for scope in SCOPES:
            label = wording.scope_label(scope) if scope in SCOPE_HELP else Effect(scope.partition(":")[2]).label
            field = forms.BooleanField(label=label, help_text=SCOPE_HELP.get(scope, ""), required=False)
            self.add_setting(scope, field)
        for effect in FIRST_CONNECTION_CAPS:
            self.add_rule(effect, [Mode.CLICK, Mode.ALONE])

    def products(self) -> list[dict[str, Any]]:
        ticks = {
            product.label: [(self[s], s in SENSITIVE_SCOPES) for s in product_scopes(product) if s in self.offered]
            for product in Product
        }
        return [{"label": label, "ticks": own} for label, own in ticks.items() if own]

    def other_scopes(self) -> list[forms.BoundField]:
        return [self[scope] for scope in SCOPE_HELP if scope in self.offered]

    def rules(self) -> list[dict[str, forms.BoundField]]:
        effects = {scope.partition(":")[2] for scope in self.offered}
        return [self.rule_fields(effect) for effect in FIRST_CONNECTION_CAPS if effect in effects]

    def with_policies(self, to_accept: Wanted) -> Wanted:
        """Adds the products' policies to an Admin's warning, if they ticked that."""
        if not (self.is_admin and self.cleaned_data["open_policies"]):
            return to_accept
        return to_accept | policies_in_the_way(self.owner, self.current, self.edited(), Policy.by_product())


class ConnectionForm(ScopesForm):
    """A new connection of this member's, however it will sign in."""

    name = forms.CharField(label=_("Name"), help_text=_("To recognise it later, such as “Claude on my laptop”."))
    last_day = forms.DateField(
        label=_("Last day (optional)"),
        help_text=_("It stops working after this day. Leave it empty for no expiry."),
        required=False,
        widget=forms.DateInput({"type": "date"}),
    )

    def __init__(self, data: Any, member: Member) -> None:
        reads = [scope_of(product, Effect.READ) for product in member.open_products]
        first = first_settings(FIRST_CONNECTION_CAPS) | dict.fromkeys(reads, True)
        super().__init__(data, first, member, member, offers_looser=True)
        self.fields["name"].widget.attrs["maxlength"] = Connection._meta.get_field("name").max_length

    def clean_last_day(self) -> date | None:
        day = self.cleaned_data["last_day"]
        if day and day > timezone.localdate() + LONGEST_LIFE:
            raise forms.ValidationError(_("Choose a day within ten years, or leave it empty."))
        return day

    def arguments(self) -> dict[str, Any]:
        """For `create_connection` or `create_with_key`."""
        day = self.cleaned_data["last_day"]
        return {
            "name": self.cleaned_data["name"],
            "wanted": self.chosen() | ({} if self.owner_works else {EVIDENCE: True}),
            "expires_at": datetime.combine(day, time(23, 59, 59), self.owner.company.zone) if day else None,
        }


class KeyConnectionForm(ConnectionForm):
    """It carries the id of the connection to come, so that sending it twice makes only one."""

    connection_id = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: Any, member: Member) -> None:
        super().__init__(data, member)
        self.signer = signing.Signer(salt=f"new-connection:{member.id}")
        self.initial["connection_id"] = self.signer.sign(Connection().id)

    def clean_connection_id(self) -> str:
        try:
            return self.signer.unsign(self.cleaned_data["connection_id"])
        except signing.BadSignature:
            raise forms.ValidationError(_("This form is out of date. Open the page again.")) from None


class EditConnectionForm(ScopesForm):
    def __init__(self, data: Any, viewer: Member, connection: Connection) -> None:
        offers_looser = viewer.may(Right.LOOSEN) or may_ask(viewer, connection)
        super().__init__(data, connection.settings, viewer, connection.member, offers_looser=offers_looser)
        plain_script = forms.BooleanField(
            label=_("This is a plain script, not an AI"),
            help_text=_("The same rules apply, but what it writes is not labelled as written by an AI."),
            required=False,
        )
        self.add_setting(PLAIN_SCRIPT, plain_script)
        self.offers_plain_script = connection.is_plain_script or (offers_looser and self.owner_works)
