"""Writes docs/tools.md from the operations' declarations."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import django

PAGE = Path(__file__).parents[1] / "docs" / "tools.md"
INTRODUCTION = """\
# Tool reference

`make reference` writes this page from the declarations. Each is an MCP tool and a REST call. Those that change
something also take [`idempotency_key`, `dry_run` and `ask_approval`](api.md#retries-and-dry-runs)."""
LIMITS = {"minimum": "at least {}", "maximum": "at most {}", "maxLength": "up to {} characters", "maxItems": "up to {}"}


def reference() -> str:
    from apps.api.schemas import schema_of
    from apps.api.tools import tool_of
    from apps.gate.arguments import ChangeArguments
    from apps.gate.operation import OPERATIONS

    blocks = [INTRODUCTION]
    for name, operation in sorted(OPERATIONS.items()):
        method, path = operation.route.split()
        scopes = operation.need.scopes
        needs = (
            f"`{scopes[0]}`"
            if len(scopes) == 1
            else f"any of {operation.product or 'a product'}'s"
            if scopes
            else "none"
        )
        blocks += [f"## `{name}`", f"`{method} /api/v1/{path}` · Scope: {needs}", operation.description]
        given = tool_of(operation)["inputSchema"]
        arguments = [
            f"| `{field}`{'' if field in given.get('required', []) else ' (optional)'} {_cells(schema)}"
            for field, schema in given["properties"].items()
            if field not in ChangeArguments.model_fields
        ]
        if arguments:
            blocks.append(_table("Argument", arguments))
        blocks.append(_table("Result", list(_fields(schema_of(operation.result, "serialization")))))
    return "\n\n".join(blocks) + "\n"


def _table(heading: str, rows: list[str]) -> str:
    return "\n".join([f"| {heading} | Type | Notes |", "|---|---|---|", *rows])


def _fields(schema: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        yield f"| `{prefix}{name}` {_cells(field)}"
        yield from _fields(field, f"{prefix}{name}.")
        yield from _fields(field.get("items", {}), f"{prefix}{name}[].")


def _cells(schema: dict[str, Any]) -> str:
    limits = [words.format(schema[key]) for key, words in LIMITS.items() if key in schema]
    if schema.get("default"):
        limits.append(f"default `{json.dumps(schema['default'])}`")
    return f"| {', '.join([_type(schema), *limits])} | {' '.join(schema.get('description', '').split())} |"


def _type(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {_type(schema['items'])}" if "items" in schema else schema.get("format") or schema["type"]


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PAGE.write_text(reference(), encoding="utf-8")
