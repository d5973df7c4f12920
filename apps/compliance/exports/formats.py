"""A table as a file, one row at a time."""

import csv
import io
from typing import IO

import orjson
from django.db import models

from apps.compliance.exports.formulas import starts_like_formula
from apps.compliance.exports.tables import Table


class Format(models.TextChoices):
    CSV = "csv", "CSV"
    XLSX = "xlsx", "Excel"
    JSON = "json", "JSON"


def write_table(table: Table, format: str, file: IO[bytes]) -> None:
    if format == Format.XLSX:
        from apps.compliance.exports.workbook import write_workbook

        write_workbook(table, file)
    elif format == Format.CSV:
        _write_csv(table, file)
    else:
        _write_json(table, file)


def _write_csv(table: Table, file: IO[bytes]) -> None:
    """As French Excel expects it: a byte order mark, semicolons and CRLF."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, delimiter=";")
    writer.writerow(table.columns)
    writer.writerows(
        [f"'{value}" if isinstance(value, str) and starts_like_formula(value) else value for value in row]
        for row in table.rows
    )
    text.detach()


def _write_json(table: Table, file: IO[bytes]) -> None:
    file.write(b"[")
    separator = b"\n"
    for values in table.objects(orjson.Fragment):
        file.write(separator + orjson.dumps(values))
        separator = b",\n"
    file.write(b"\n]\n")
