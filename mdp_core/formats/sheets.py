"""Cutting a text file or a workbook into rows of cells."""

import csv
import io
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from mdp_core.errors import UserError
from mdp_core.formats.files import to_text
from mdp_core.formats.formulas import FailedCell, failed_cells

MAX_UNPACKED = 500_000_000  # bytes in a workbook that is a zip
SEPARATORS = (",", ";", "\t", "|")
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


class Sheet(NamedTuple):
    """One way to read a file: a workbook's sheet, or a text cut at one separator."""

    rows: Iterator[Row]
    separator: str = ","
    name: str | None = None
    """None for a text."""


def sheets(path: Path, data: bytes, encoding: str | None) -> Iterator[Sheet]:
    """A workbook's sheets in order, or a text once for each separator, the commonest first."""
    if data.startswith(WORKBOOK_MARKS):
        for name, cells in _workbook(path, data).items():
            rows = ([_cell_text(cell) for cell in row] for row in cells)
            yield Sheet(enumerate(rows, 1), name=name)
    else:
        text = to_text(path, data, encoding)
        beginning = text[:100_000]
        for separator in sorted(SEPARATORS, key=beginning.count, reverse=True):
            yield Sheet(_text_rows(path, text, separator), separator)


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    @cache
    def lines() -> list[str]:
        return io.StringIO(text, newline=None).readlines()

    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _swallows_rows(row, lines()[line - 1 : reader.line_num], separator):
                raise csv.Error("a cell swallows the rows below it")
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Is a closing quote missing?") from None


def _swallows_rows(row: list[str], lines: list[str], separator: str) -> bool:
    """Whether a row spans several lines because of a stray quote, and not because a cell has line breaks."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # Two stray quotes in one column, such as ditto marks, enclose whole rows.
    separators_in_a_row = len(row) - 1
    broken_cells = (cell for cell in row if "\n" in cell and separator in cell)
    return any(cell.count(separator) == cell.count("\n") * separators_in_a_row for cell in broken_cells)


def _workbook(path: Path, data: bytes) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook  # slow to load, and seldom needed

    try:
        _check_unpacked_size(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of an option we do not use
            cells = {name: _unmerged(book.get_sheet_by_name(name)) for name in book.sheet_names}
        for failed in failed_cells(data):
            _put_error(cells[failed.sheet], failed)
    except (CalamineError, BadZipFile, ParseError, KeyError, ValueError) as error:
        raise UserError(f"{path} is not a readable workbook ({error}). Save it as CSV.") from None
    return cells


def _check_unpacked_size(path: Path, data: bytes) -> None:
    if data.startswith(b"PK"):
        with ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise UserError(f"{path} unpacks to more than the limit of {MAX_UNPACKED:,} bytes. Save it as CSV.")


def _put_error(cells: list[list[Any]], failed: FailedCell) -> None:
    """Writes the error into its cell, as saving the sheet as CSV would."""
    cells += ([] for _ in range(len(cells), failed.row + 1))
    row = cells[failed.row]
    row += [""] * (failed.column + 1 - len(row))
    row[failed.column] = failed.error


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The sheet's cells. One that is merged over several rows, as a team's name often is, counts in each."""
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]
    return cells


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
