"""Brings the catalogues in line with the source. With --check, changes nothing and lists what they lack."""

import argparse
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import read_po, write_po
from django.utils.translation.template import templatize

SOURCES = ("apps", "config", "templates")
TEMPLATE_SUFFIXES = (".html", ".txt")
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    **{f"{name}_lazy": DEFAULT_KEYWORDS[name] for name in ("gettext", "ngettext", "pgettext", "npgettext")},
    "gettext_noop": None,
}
# Cotton evaluates :label="_('Save')", which is plain text to Django's extractor.
COTTON_EXPRESSION = re.compile(r"""(?<=\s):[\w:.-]+=(["'])(_\(.*?\).*?)\1""")


def extract_messages(root: Path) -> Catalog:
    found = Catalog()
    for path in sorted(path for folder in SOURCES for path in (root / folder).rglob("*")):
        if path.suffix in (".py", *TEMPLATE_SUFFIXES):
            code = io.BytesIO(_as_python(path).encode())
            for _, message, comments, context in extract("python", code, KEYWORDS, ["Translators:"]):
                location = (path.relative_to(root).as_posix(), 0)
                found.add(message, locations=[location], auto_comments=comments, context=context)
    return found


def _as_python(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        return text
    calls = templatize(COTTON_EXPRESSION.sub(r"{{ \2 }}", text), origin=str(path))
    return "\n".join(line.strip() for line in calls.split("\n"))


def _read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def update(path: Path, messages: Catalog) -> None:
    catalog = _read(path)
    catalog.update(messages, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalog:
        if message.id and message.fuzzy:
            message.flags.discard("fuzzy")
            message.string = ("",) * catalog.num_plurals if message.pluralizable else ""
    with path.open("wb") as file:
        write_po(file, catalog, width=120, sort_output=True, ignore_obsolete=True, include_lineno=False)


def problems(path: Path, messages: Catalog) -> Iterator[str]:
    catalog = _read(path)
    for wanted in messages:
        if not wanted.id:
            continue
        message = catalog.get(wanted.id, wanted.context)
        if message is None or message.id != wanted.id:
            yield f"missing: {wanted.id!r}"
        elif message.fuzzy or not message.string or not all(message.string):
            yield f"untranslated: {wanted.id!r}"
        else:
            yield from (f"{error}: {wanted.id!r}" for error in message.check(catalog))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    messages = extract_messages(Path())
    for path in sorted(Path().glob("locale/*/LC_MESSAGES/django.po")):
        if not check:
            update(path, messages)
        found = list(problems(path, messages))
        if check and found:
            sys.exit("\n".join([*found, f"{path}: {len(found)} to fix. Run `make translations`, then translate them."]))
        print(f"{path}: {len(messages)} messages, {len(found)} to translate")


if __name__ == "__main__":
    main()
