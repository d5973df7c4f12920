"""An operation's typed input and output, and the one place where what a caller sent becomes that input."""

import re
from datetime import date
from typing import Annotated, Any, Generic, TypeVar

import orjson
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from apps.core.ids import ID_LENGTH
from apps.core.refusal import Code, Refusal

MAX_DEPTH = 16
MAX_PROBLEMS_TOLD = 5

Id = Annotated[str, Field(min_length=1, max_length=ID_LENGTH)]


def _iso_day(text: object) -> date:
    if not isinstance(text, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        raise ValueError("write a day as YYYY-MM-DD")
    return date.fromisoformat(text)


# Left to itself, pydantic also reads a number as a Unix time.
Day = Annotated[date, BeforeValidator(_iso_day)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)

    def stored(self) -> dict[str, Any]:
        """What is shown on the card, journaled and replayed."""
        return self.model_dump(mode="json", exclude_none=True)


class ListArguments(Arguments):
    cursor: Annotated[str, Field(max_length=64)] | None = None
    """The `next_cursor` of the previous page."""
    limit: Annotated[int, Field(ge=1, le=100)] = 25
    """Items a page."""


class ChangeArguments(Arguments):
    """These three steer the gate. They are no part of what is asked, so they are left out of `stored`."""

    idempotency_key: Annotated[str, Field(min_length=1, max_length=200)] | None = Field(None, exclude=True)
    """Unique text that makes a retry safe."""
    dry_run: bool = Field(False, exclude=True)
    """Change nothing; tell what would happen."""
    ask_approval: bool = Field(False, exclude=True)
    """Wait for a click; uses no cap."""

    def essence(self) -> dict[str, Any]:
        """What two requests share if they are identical: the arguments, less whatever makes no difference."""
        return self.stored()


class Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


Item = TypeVar("Item", bound=Result)


class Listing(Result, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


A = TypeVar("A", bound=Arguments)


def parse(declared: type[A], received: object) -> A:
    """Strict: "5" is no number and "false" no boolean, because a guess here decides what is done."""
    if not isinstance(received, dict):
        raise Refusal(Code.INVALID_ARGUMENTS, _("The arguments must be a JSON object."))
    received = _checked(received, MAX_DEPTH)
    try:
        return declared.model_validate_json(orjson.dumps(received))
    except orjson.JSONEncodeError:
        raise Refusal(Code.INVALID_ARGUMENTS, _("The arguments are not valid JSON text.")) from None
    except ValidationError as error:
        problems = [
            {
                "field": ".".join(map(str, problem["loc"]))[:80],
                "problem": problem["msg"].removeprefix("Value error, ")[:200],
            }
            for problem in error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS_TOLD]
        ]
        summary = "; ".join(": ".join(filter(None, problem.values())) for problem in problems)
        sentence = _("Correct the arguments and call again. %(summary)s")
        raise Refusal(Code.INVALID_ARGUMENTS, sentence, summary=summary, problems=problems) from None


def _checked(value: Any, depth_left: int) -> Any:
    if isinstance(value, str):
        if "\0" in value:
            raise Refusal(Code.INVALID_ARGUMENTS, _("Text cannot hold a NUL character. Remove it."))
    elif isinstance(value, dict | list):
        if depth_left == 0:
            raise Refusal(
                Code.INVALID_ARGUMENTS, _("The arguments are nested more than %(limit)s deep."), limit=MAX_DEPTH
            )
        if isinstance(value, list):
            return [_checked(each, depth_left - 1) for each in value]
        return {_checked(name, 0): _checked(each, depth_left - 1) for name, each in value.items()}
    # In JSON, 10.0 is 10, and some clients write every number that way.
    elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value
