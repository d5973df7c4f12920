from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.forms import BaseForm

from apps.core.refusal import Code, Refusal


@contextmanager
def showing_refusals(form: BaseForm, fields: Mapping[Code, str] | None = None) -> Iterator[None]:
    """Shows a refusal at the field that `fields` gives for its code, or else on top of the form."""
    try:
        yield
    except Refusal as refusal:
        form.add_error((fields or {}).get(refusal.code), refusal.message)
