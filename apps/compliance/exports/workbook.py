"""XLSX, within Excel's limits and with nothing lost to them."""

from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from apps.compliance.exports.formulas import starts_like_formula
from apps.compliance.exports.tables import Row, Table

ROWS_PER_SHEET = 1_048_576
# Excel counts UTF-16 units, so an emoji is two.
UNITS_PER_CELL = 32_767
_ALWAYS_FITS = UNITS_PER_CELL // 2
LONG_VALUES = "long_values"


def write_workbook(table: Table, file: IO[bytes]) -> None:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        book = Workbook(file, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        sheets = _Sheets(book, table.name, table.columns)
        for row in table.rows:
            sheets.append(row)
        book.close()


class _Sheets:
    """A sheet, and those that continue it once it is full."""

    def __init__(self, book: Workbook, name: str, columns: list[str]) -> None:
        self.book, self.name, self.columns = book, name, columns
        self.heading = book.add_format({"bold": True})
        # Stays text even after someone edits the cell.
        self.quoted = book.add_format({"quote_prefix": True})
        self.long_values: _Sheets | None = None
        self.count = 0
        self._add_sheet()

    def append(self, row: Row) -> None:
        if self.line + 1 == ROWS_PER_SHEET:
            self._add_sheet()
        self.line += 1
        for column, value in enumerate(row):
            if isinstance(value, bool):
                self.sheet.write_boolean(self.line, column, value)
            elif isinstance(value, int):
                self.sheet.write_number(self.line, column, value)
            elif value:
                self._write_text(column, value)

    def _add_sheet(self) -> None:
        self.count += 1
        self.line = 0
        self.sheet = self.book.add_worksheet(self.name if self.count == 1 else f"{self.name}_{self.count}")
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_column(0, len(self.columns) - 1, 28)
        self.sheet.write_row(0, 0, self.columns, self.heading)

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _ALWAYS_FITS and len(text.encode("utf-16-le")) > 2 * UNITS_PER_CELL:
            text = self._set_aside(column, text)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such a string into the sheet as XML.
            self.sheet.write_rich_string(self.line, column, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(self.line, column, text, self.quoted if starts_like_formula(text) else None)

    def _set_aside(self, column: int, text: str) -> str:
        """Writes the text in parts on a sheet of its own, and returns what its cell says instead."""
        self.long_values = self.long_values or _Sheets(self.book, LONG_VALUES, ["cell", "part", "text"])
        cell = f"{self.sheet.name}!{xl_rowcol_to_cell(self.line, column)}"
        for part, start in enumerate(range(0, len(text), _ALWAYS_FITS), 1):
            self.long_values.append((cell, part, text[start : start + _ALWAYS_FITS]))
        return f"[{LONG_VALUES}: {cell}]"
