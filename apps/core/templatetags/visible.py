"""Shows a text with nothing hidden in it, so that a person approves what will really leave."""

import unicodedata

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()

# Unicode calls these letters, marks or symbols, yet they draw nothing.
_BLANK = frozenset(
    chr(point)
    for first, last in [
        (0x034F, 0x034F),  # grapheme joiner
        (0x115F, 0x1160),  # Hangul fillers
        (0x17B4, 0x17B5),  # Khmer inherent vowels
        (0x180B, 0x180F),  # Mongolian variation selectors
        (0x2800, 0x2800),  # blank Braille pattern
        (0x3164, 0x3164),  # Hangul filler
        (0xFE00, 0xFE0F),  # variation selectors
        (0xFFA0, 0xFFA0),  # half-width Hangul filler
        (0xFFFC, 0xFFFC),  # object replacement
        (0x16FE4, 0x16FE4),  # Khitan filler
        (0x1D159, 0x1D159),  # null notehead
        (0xE0100, 0xE01EF),  # more variation selectors
    ]
    for point in range(first, last + 1)
)


def _is_hidden(character: str) -> bool:
    # C is control, format, surrogate, private and unassigned; Z is every kind of space.
    return character not in " \n" and (character in _BLANK or unicodedata.category(character)[0] in "CZ")


@register.filter
def visible(value: object) -> SafeString:
    text = escape(value)
    marks = {ord(each): f'<mark class="unseen">U+{ord(each):04X}</mark>' for each in set(text) if _is_hidden(each)}
    return mark_safe(text.translate(marks))
