"""Forms over a policy's or a connection's settings. Each field bears its setting's name."""

from typing import Any

from django import forms
from django.core import signing
from django.utils.translation import gettext_lazy as _

from apps.grants.models import Policy
from apps.grants.vocabulary import FIRST_CAPS, MAX_CAP, Effect, Mode, Settings, cap_of, looseness, mode_of

CAP_LABELS: dict[str, Any] = {
    Effect.WRITE: _("Records a day"),
    Effect.SPEND: _("Credits a day"),
    Effect.SEND: _("Mails a day"),
    Effect.PUBLISH: _("Posts a day"),
    Effect.DELETE: _("Deletions a day"),
}


class SettingsForm(forms.Form):
    """It offers only what the person may choose, but parses any value: refusing is `change_settings`' job."""

    shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, current: Settings, *, offers_looser: bool) -> None:
        super().__init__(data, initial=current | {"shown": signing.dumps(current, salt=__name__, compress=True)})
        self.current = current
        self.offers_looser = offers_looser
        self.setting_names: list[str] = []

    def add_setting(self, name: str, field: forms.Field) -> None:
        self.fields[name] = field
        self.setting_names.append(name)

    def add_rule(self, effect: str, modes: list[Mode]) -> None:
        mode_name, cap_name = mode_of(effect), cap_of(effect)
        mode = forms.ChoiceField(label=Effect(effect).label, choices=Mode.choices, widget=forms.RadioSelect)
        cap = forms.IntegerField(label=CAP_LABELS[effect], min_value=0, max_value=MAX_CAP)
        if not self.offers_looser:
            modes = [each for each in modes if looseness(each) <= looseness(self.current[mode_name])]
            cap.widget.attrs["max"] = self.current[cap_name]
        mode.widget.choices = [(each.value, each.label) for each in modes]
        for name, field in ((mode_name, mode), (cap_name, cap)):
            field.required = not self.is_bound or name in self.data
            self.add_setting(name, field)

    def rule_fields(self, effect: str) -> dict[str, forms.BoundField]:
        return {"mode": self[mode_of(effect)], "cap": self[cap_of(effect)]}

    def chosen(self) -> Settings:
        values = {name: self.cleaned_data[name] for name in self.setting_names}
        return {name: value for name, value in values.items() if value not in (None, "")}

    def edited(self) -> Settings:
        """Only what differs from the page as it was shown, so that an old tab undoes nobody's change."""
        try:
            shown = signing.loads(self.cleaned_data["shown"], salt=__name__)
        except signing.BadSignature:
            shown = self.current
        return {name: value for name, value in self.chosen().items() if value != shown.get(name, False)}


class PolicyForm(SettingsForm):
    def __init__(self, data: Any, policy: Policy, *, offers_looser: bool) -> None:
        super().__init__(data, policy.settings, offers_looser=offers_looser)
        for effect in FIRST_CAPS[policy.product]:
            self.add_rule(effect, list(Mode))
