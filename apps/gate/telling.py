"""An action's arguments, as they are told to a reader."""

import json
from typing import Any

from django.utils.text import Truncator

from apps.gate.models import Action
from apps.gate.operation import OPERATIONS

GIST_ARGUMENTS = 2
GIST_LENGTH = 70


def in_declared_order(arguments: dict[str, Any], operation: str) -> list[tuple[str, Any]]:
    """Databases and the journal both reorder a JSON object's keys."""
    declared = OPERATIONS[operation].arguments.model_fields if operation in OPERATIONS else {}
    return [(name, arguments[name]) for name in declared | arguments if name in arguments]


def as_texts(value: Any) -> list[str]:
    """One text for each item of a list. Whatever is not text is written as JSON."""
    items = value if isinstance(value, list) and value else [value]
    return [item if isinstance(item, str) and item else json.dumps(item, ensure_ascii=False) for item in items]


def gist(action: Action) -> str:
    """Enough of its arguments to tell an action from its neighbours in a list."""
    first = in_declared_order(action.arguments, action.operation)[:GIST_ARGUMENTS]
    return " · ".join(Truncator(", ".join(as_texts(value))).chars(GIST_LENGTH) for _name, value in first)
