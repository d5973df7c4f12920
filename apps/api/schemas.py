"""JSON Schemas of an operation's input and output, self-contained because many clients follow no `$ref`."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(model: type[BaseModel], mode: JsonSchemaMode = "validation") -> dict[str, Any]:
    schema = model.model_json_schema(mode=mode, schema_generator=_Untitled)
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(each) for each in node]
        if not isinstance(node, dict):
            return node
        target = _bare(definitions[node["$ref"].rpartition("/")[2]]) if "$ref" in node else {}
        return {key: inline(value) for key, value in (target | node).items() if key != "$ref"}

    return inline(_bare(schema))


def _bare(schema: dict[str, Any]) -> dict[str, Any]:
    """A class's name and docstring are written for us, not for callers."""
    return {key: value for key, value in schema.items() if key not in ("title", "description")}
