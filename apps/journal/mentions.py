"""What an entry can be searched by: the mail addresses that it names, and the records that it is about."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import orjson

from apps.core.crypto import keyed_hash

ERASED = "[…]"

# It starts only where a word does and never steps back, so that a long text is read once.
_SIGNS = r"\w.+'#$&*/=?^`{|}~-"
_ADDRESS = re.compile(rf"(?<![{_SIGNS}])([{_SIGNS}]++)@([\w-]++(?:\.[\w-]++)++)")
# Legal in an address, but in a sentence they more often stand before one: a link's parameter, a quote, an elision.
_LEAD_IN = re.compile(r"(?:.*[/=?|])?[#$&*^`{}~.+'_-]*(?:(?:[cdjlmnst]|\w*qu)')?")
# The next sentence, when the space after a full stop is missing.
_RUN_ON = re.compile(r"(?<=\.)([\w-]+)\.[A-ZÀ-Ý][^A-Z.]*$")
_ID = re.compile(r"[a-z]{1,7}_[0-9a-v]{24}")


def key_of(company_id: str, term: str) -> str:
    return keyed_hash(f"mention:{company_id}", term)[:32]


def addresses_in(value: Any) -> set[str]:
    """Those in any text of a JSON value, in lower case."""
    # Far quicker than walking through it, and every call pays for this.
    if b"@" not in orjson.dumps(value, dict, orjson.OPT_NON_STR_KEYS):
        return set()
    found = (match for text in _texts(value) for match in _ADDRESS.finditer(text))
    return {address for match in found for address in _readings(match)}


def without(address: str, text: str) -> str:
    return _ADDRESS.sub(lambda match: ERASED if address in _readings(match) else match[0], text)


def subjects_in(data: Mapping[str, Any], details: Mapping[str, Any]) -> set[str]:
    """The ids of what an action's entry is about: a job's subject, or a record given as an argument."""
    values = (data.get("subject"), *details.get("arguments", {}).values())
    return {value for value in values if isinstance(value, str) and _ID.fullmatch(value)}


def search_term(typed: str) -> str | None:
    """The address in what someone typed, or the id in a Message-ID. Case, spaces and brackets make no difference."""
    packed = "".join(typed.split()).lower().removeprefix("message-id:")
    if subject := _ID.fullmatch(packed.strip("<>").partition("@")[0]):
        return subject[0]
    match = _ADDRESS.search(typed) or _ADDRESS.search(packed)
    return _readings(match)[0] if match else None


def _readings(match: re.Match[str]) -> list[str]:
    """The address as it is spelled first, then what a sentence may have meant. A field of its own is no sentence."""
    local_parts, domains = [match[1].lower()], [match[2].rstrip("_")]
    if match[0] != match.string:
        local_parts.append(_LEAD_IN.sub("", local_parts[0], count=1))
        domains.append(_RUN_ON.sub(r"\1", domains[0]))
    return [f"{local_part}@{_in_ascii(domain.lower())}" for local_part in local_parts for domain in domains]


def _in_ascii(domain: str) -> str:
    with suppress(UnicodeError):
        return domain if domain.isascii() else domain.encode("idna").decode()
    return domain


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
