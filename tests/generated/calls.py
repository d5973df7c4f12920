"""Example arguments for every operation, from its schema."""

import re

import pytest

from apps.gate.operation import OPERATIONS, Change
from tests.generated.examples import ARGUMENTS

DOORS = ("rest", "mcp")
CHANGES = sorted(name for name, operation in OPERATIONS.items() if isinstance(operation, Change))
ID = re.compile(r"\b[a-z]{1,7}_[0-9a-v]{24}\b")


def example_of(operation):
    """With its `$name`s still to fill."""
    schema = OPERATIONS[operation].arguments.model_json_schema()
    return _object(operation, schema, schema.get("$defs", {}))


def _object(operation, schema, definitions):
    example = {}
    for name, declared in schema.get("properties", {}).items():
        if (given := ARGUMENTS.get(f"{operation}.{name}", ARGUMENTS.get(name))) is not None:
            example[name] = given
        elif name.endswith("_id"):
            example[name] = f"${name}"
        elif name.endswith("_ids"):
            example[name] = [f"${name[:-1]}"]
        elif name in schema.get("required", ()):
            example[name] = _value(operation, name, declared, definitions)
    return example


def _value(operation, name, schema, definitions):
    match schema:
        case {"$ref": reference}:
            return _value(operation, name, definitions[reference.rpartition("/")[2]], definitions)
        case {"anyOf": [first, *_]}:
            return _value(operation, name, first, definitions)
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"type": "object", "properties": _}:
            return _object(operation, schema, definitions)
        case {"type": "array", "items": item}:
            return [_value(operation, name, item, definitions)]
        case {"type": "string", "format": "email"}:
            return "client@example.com"
        case {"type": "string"} if not schema.keys() & {"format", "pattern"}:
            return "Example"
        case {"type": "integer" | "number"}:
            return max(1, schema.get("minimum", 1))
        case {"type": "boolean"}:
            return False
    return pytest.fail(f'Add "{operation}.{name}" to ARGUMENTS in tests/generated/examples.py.', pytrace=False)


def call(company, door, operation, **swapped):
    return getattr(company.caller_of(operation), door)(operation, **company.fill(example_of(operation), **swapped))


def without_ids(answer):
    return ID.sub("ID", str(answer))
