from django import template
from django.forms.utils import flatatt
from django_cotton.templatetags import Attrs

register = template.Library()


@register.filter
def escaped(attrs: Attrs) -> str:
    """A component's extra attributes. Cotton's own rendering trusts values given as `:name="variable"`."""
    return flatatt(attrs.attrs_dict())


@register.filter
def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
