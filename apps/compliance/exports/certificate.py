"""An acceptance as a PDF: one page, unless its text could not stay legible on one."""

from functools import cache
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

from django.utils.translation import gettext as _
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, HRFlowable, Paragraph, SimpleDocTemplate

from apps.compliance.facts import changes_of, facts_of
from apps.grants.models import Acceptance

# In points, from the most comfortable to the smallest that is legible on paper.
SIZES = (10, 9, 8, 7)
MARGIN = 44
# Both come with reportlab, so the certificate is the same on every server.
REGULAR, BOLD = "Vera", "VeraBd"


def certificate(acceptance: Acceptance) -> bytes:
    facts = [(_("Company"), acceptance.company.name), *((fact.label, fact.value) for fact in facts_of(acceptance))]
    [changes] = changes_of([acceptance])
    lines = [f"{change['whose']} · {change['line']}" for change in changes]
    for size in SIZES:
        pdf, pages = _build(acceptance, _story(acceptance, facts, lines, size))
        if pages == 1:
            return pdf
    return _build(acceptance, _story(acceptance, facts, lines, SIZES[1]))[0]


def _build(acceptance: Acceptance, story: list[Flowable]) -> tuple[bytes, int]:
    def footer(canvas: Any, document: Any) -> None:
        sample = [_("Sample")] if acceptance.is_sample else []
        words = ["Gardefou", acceptance.id, *sample, _("Page %(number)s") % {"number": document.page}]
        canvas.setFont(REGULAR, SIZES[-1])
        canvas.drawCentredString(A4[0] / 2, MARGIN / 2, " · ".join(words))

    file = BytesIO()
    margins = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    document = SimpleDocTemplate(file, pagesize=A4, title=_("Certificate of acceptance"), author="Gardefou", **margins)
    document.build(story, onFirstPage=footer, onLaterPages=footer)
    return file.getvalue(), document.page


def _story(acceptance: Acceptance, facts: list[tuple[str, str]], changes: list[str], size: int) -> list[Flowable]:
    body = ParagraphStyle("body", fontName=REGULAR, fontSize=size, leading=size * 1.35, spaceAfter=size * 0.2)
    title = body.clone("title", fontName=BOLD, fontSize=size * 1.9, leading=size * 2.6)
    heading = body.clone("heading", fontName=BOLD, spaceBefore=size, spaceAfter=size * 0.4)
    # Smaller, so that a SHA-256 stays on one line.
    small = max(size * 0.9, SIZES[-1])
    fact = body.clone("fact", fontSize=small, leftIndent=size * 12.5, bulletFontName=REGULAR, bulletFontSize=small)
    note = body.clone("note", fontSize=max(size * 0.8, SIZES[-1]), leading=size * 1.2, textColor="#444444")
    story = [_paragraph(_("Certificate of acceptance"), title)]
    if acceptance.is_sample:
        sample = _("This record came with the sample company. Nobody read or accepted this warning.")
        story.append(_paragraph(sample, heading.clone("sample", textColor="#b3261e", spaceBefore=0)))
    proof = _(
        "This page is a copy for reading. The proof is the signed bundle, which holds this record. "
        "A character that cannot be printed here is shown as its Unicode number, between brackets."
    )
    return [
        *story,
        _paragraph(_("The record"), heading),
        *(_paragraph(value, fact, label) for label, value in facts),
        _paragraph(_("The exact text"), heading),
        *(_paragraph(block, body.clone("text", spaceAfter=size * 0.6)) for block in acceptance.text.split("\n\n")),
        _paragraph(_("Values before and after"), heading),
        *(_paragraph(line, body) for line in changes),
        HRFlowable(width="100%", thickness=0.5, spaceBefore=size, spaceAfter=size * 0.5),
        _paragraph(proof, note),
    ]


def _paragraph(text: str, style: ParagraphStyle, label: str = "") -> Paragraph:
    return Paragraph(escape(_printable(text)).replace("\n", "<br/>"), style, bulletText=_printable(label) or None)


def _printable(text: str) -> str:
    drawn = _drawn()
    # French puts a narrow space before some signs, and the font has only the wide one.
    return "".join(each if each in drawn else f"[U+{ord(each):04X}]" for each in text.replace("\u202f", "\xa0"))


@cache
def _drawn() -> frozenset[str]:
    regular = TTFont(REGULAR, f"{REGULAR}.ttf")
    registerFont(regular)
    registerFont(TTFont(BOLD, f"{BOLD}.ttf"))
    known = (chr(point) for point, glyph in regular.face.charToGlyph.items() if glyph)
    return frozenset(each for each in known if each.isprintable()) | {"\n", "\xa0"}
