import json
from typing import Any

from django import template
from django.utils.text import Truncator

from apps.console.badges import action_badge, state_badge
from apps.gate.models import Action
from apps.gate.operation import OPERATIONS

register = template.Library()
register.filter(action_badge)
register.filter(state_badge)

GIST_ARGUMENTS = 2
GIST_LENGTH = 70


@register.filter
def in_declared_order(arguments: dict[str, Any], operation: str) -> list[tuple[str, Any]]:
    """Databases and the journal both reorder a JSON object's keys."""
    declared = OPERATIONS[operation].arguments.model_fields if operation in OPERATIONS else {}
    return [(name, arguments[name]) for name in declared | arguments if name in arguments]


@register.filter
def as_texts(value: Any) -> list[str]:
    """One text for each item of a list. Whatever is not text is written as JSON."""
    items = value if isinstance(value, list) and value else [value]
    return [item if isinstance(item, str) and item else json.dumps(item, ensure_ascii=False) for item in items]


@register.filter
def gist(action: Action) -> str:
    """Enough of its arguments to tell an action from its neighbours in a list."""
    first = in_declared_order(action.arguments, action.operation)[:GIST_ARGUMENTS]
    return " · ".join(Truncator(", ".join(as_texts(value))).chars(GIST_LENGTH) for _name, value in first)


@register.filter
def button(action: Action) -> str:
    return action.declared.button(action.units)
