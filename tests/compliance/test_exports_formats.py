import csv
import io
import json

import openpyxl
import pytest

from apps.compliance.exports import workbook
from apps.compliance.exports.formats import write_table
from apps.compliance.exports.tables import Table
from apps.gate.arguments import Result

FORMULAS = ["=1+1", "+33 6", "-2", "@SUM(A1)", "\tx", "\rx", "  =1", "\n=1", "\xa0+1", "\x01=1", "\uff1d1"]
PLAIN = ["Élise", 'a;"b"\nc', "007", "1=1", "{=1+1}", "https://example.com", "<r><t>a & b</t></r>", "<r><</r>"]


class Line(Result):
    number: int
    text: str


def written(format, texts):
    file = io.BytesIO()
    write_table(Table("lines", Line, enumerate(texts)), format, file)
    return file.getvalue()


def book(texts):
    return openpyxl.load_workbook(io.BytesIO(written("xlsx", texts)))


def test_csv_is_what_french_excel_expects():
    assert written("csv", ["Élise", "a;b"]) == '\ufeffnumber;text\r\n0;Élise\r\n1;"a;b"\r\n'.encode()


def test_csv_marks_formulas_as_text_and_nothing_else():
    rows = csv.DictReader(io.StringIO(written("csv", FORMULAS + PLAIN).decode("utf-8-sig"), newline=""), delimiter=";")
    assert [row["text"] for row in rows] == [f"'{each}" for each in FORMULAS] + PLAIN


def test_xlsx_strings_stay_strings():
    cells = book(FORMULAS + PLAIN).active["B"][1:]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert [openpyxl.utils.escape.unescape(cell.value) for cell in cells] == FORMULAS + PLAIN
    assert [cell.quotePrefix for cell in cells] == [True] * len(FORMULAS) + [False] * len(PLAIN)


@pytest.mark.parametrize("texts", [[], FORMULAS + PLAIN])
def test_json_is_exact(texts):
    assert [row["text"] for row in json.loads(written("json", texts))] == texts


def test_xlsx_continues_on_more_sheets(monkeypatch):
    monkeypatch.setattr(workbook, "ROWS_PER_SHEET", 3)
    heading = ("number", "text")
    assert {sheet.title: list(sheet.values) for sheet in book("abc")} == {
        "lines": [heading, (0, "a"), (1, "b")],
        "lines_2": [heading, (2, "c")],
    }


@pytest.mark.parametrize("text", ["a" * 32_767 + "z", "😀" * 16_384], ids=["letters", "emoji"])
def test_xlsx_cuts_nothing_at_the_cell_limit(text):
    sheets = book([text[:-1], text])
    assert [cell.value for cell in sheets["lines"]["B"][1:]] == [text[:-1], "[long_values: lines!B3]"]
    assert "".join(part for cell, _, part in sheets["long_values"].values if cell == "lines!B3") == text
