"""The door that pages use: the same operations, with the member as actor."""

import secrets
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.gate.answer import Answer
from apps.gate.operation import OPERATIONS, Operation
from apps.gate.performing import perform
from apps.tenancy.actor import Actor


def _ask(actor: Actor, declared: type[Operation[Any]], **arguments: Any) -> Answer:
    answer = perform(actor, OPERATIONS[declared.name], arguments)
    if answer.refusal:
        raise answer.refusal
    return answer


def show(actor: Actor, declared: type[Operation[Any]], **arguments: Any) -> Any:
    """The typed result of a read."""
    return declared.result.model_validate(_ask(actor, declared, **arguments).result)


class OperationForm(forms.Form):
    """Its fields are an operation's arguments, whose faults the operation finds. A double click acts once."""

    idempotency_key = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, required=False)

    def submit(self, actor: Actor, declared: type[Operation[Any]], **more: Any) -> Answer | None:
        """None when the form has errors to show."""
        if not self.is_valid():
            return None
        given = {name: value for name, value in self.cleaned_data.items() if value != ""}
        try:
            return _ask(actor, declared, **given, **more)
        except Refusal as refusal:
            self._show(refusal)
            return None

    def _show(self, refusal: Refusal) -> None:
        if refusal.code == Code.IDEMPOTENCY_CONFLICT:
            self.add_error(None, _("You already sent this form once. Send it again to do this too."))
        elif "problems" not in refusal.details:
            self.add_error(None, refusal.message)
        for problem in refusal.details.get("problems", []):
            name = problem["field"].partition(".")[0]
            self.add_error(name if name in self.fields else None, problem["problem"])
        # The person has seen the refusal, so their next try is a new request.
        self.data = {**dict(self.data.items()), "idempotency_key": secrets.token_hex()}
