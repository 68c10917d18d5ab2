"""The one reader and writer of users' tables: worlds, trials, policies, class lists and grades."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mdp_core.errors import UserError
from mdp_core.formats.files import read_bytes, replacing
from mdp_core.formats.formulas import NOT_CALCULATED
from mdp_core.formats.headers import Header, check_titles, column_places, find_header
from mdp_core.formats.sheets import Row, sheets

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
FORMULA_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#SPILL!", "#ERROR!"}

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class UnusedColumn(NamedTuple):
    """A column that the reader did not ask for."""

    heading: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A table's cells by column, as text without surrounding spaces."""

    path: Path
    columns: dict[str, list[str]]
    headings: dict[str, str]
    """Each column's heading as the file spells it."""
    unused: list[UnusedColumn]
    lines: list[int]
    separator: str
    titles: list[Row]
    """The rows above the header."""

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int, cause: str) -> UserError:
        return UserError(f"{self.path}, line {self.lines[row]}: {cause}")

    def filled(self, column: str) -> list[str]:
        """A column in which no cell may be empty."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(cells.index(""), f"the {column} is empty.")
        return cells

    def only(self, rows: Sequence[int]) -> "Table":
        """These rows of the wanted columns."""
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, unused=[], lines=[self.lines[row] for row in rows])


def read_table(
    path: Path,
    wanted: Mapping[str, Sequence[str]],
    required: Sequence[str],
    encoding: str | None = None,
    first_of_several: Collection[str] = (),
    stand_ins: Mapping[str, Sequence[str]] | None = None,
) -> Table:
    """Reads the columns in `wanted`, which maps each name to the other headings that it may have.

    The header is the first row that has every `required` column; "a|b" there asks for either. Titles
    above it, empty rows, and the spacing and case of headings make no difference. Two headings for one
    name are an error, unless that name is in `first_of_several`. A heading in `stand_ins` counts
    only in a table that has no other heading for its name.
    """
    header = find_header(path, sheets(path, read_bytes(path, MAX_BYTES), encoding), wanted, required, stand_ins or {})
    places = column_places(path, header, first_of_several)
    lines, columns = _read_columns(path, header)
    check_titles(path, header, {place: columns[place] for place in places.values()})
    headings = [cell.strip() for cell in header.cells]
    used = set(places.values())
    table = Table(
        path,
        columns={name: columns[place] for name, place in places.items()},
        headings={name: headings[place] for name, place in places.items()},
        unused=[UnusedColumn(headings[place], cells) for place, cells in enumerate(columns) if place not in used],
        lines=lines,
        separator=header.sheet.separator,
        titles=header.above,
    )
    _refuse_formula_errors(table)
    return table


def _read_columns(path: Path, header: Header) -> tuple[list[int], list[list[str]]]:
    """The line of each row below the header, and the cells of each column."""
    width = max(place for place, heading in enumerate(header.cells) if heading.strip()) + 1
    lines: list[int] = []
    cells: list[str] = []
    distinct: dict[str, str] = {}  # big tables repeat few texts: keep one copy of each
    for line, row in header.sheet.rows:
        if row == header.cells or not "".join(row).strip():
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise UserError(
                    f"{path}, line {line}: more cells than the header's {width}. Give each column a heading, "
                    f"and put quotes around any name or number that contains {header.sheet.separator!r}."
                )
            row = (row + [""] * width)[:width]
        if len(lines) == MAX_ROWS:
            raise UserError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
        lines.append(line)
        cells += map(distinct.setdefault, row, row)
    if not lines:
        raise UserError(f"{path} has a header but no rows.")
    clean = {cell: _unescape(unicodedata.normalize("NFC", cell).strip()) for cell in distinct}
    return lines, [[clean[cell] for cell in cells[place::width]] for place in range(width)]


def _refuse_formula_errors(table: Table) -> None:
    for name, cells in table.columns.items():
        if NOT_CALCULATED in cells:
            cause = f"the {name} is a formula with no stored result. Open the file in a spreadsheet, and save it."
            raise table.error(cells.index(NOT_CALCULATED), cause)
        if errors := FORMULA_ERRORS.intersection(cells):
            row = min(map(cells.index, errors))
            raise table.error(row, f"the {name} is a spreadsheet's error, {cells[row]}. Type it again as text.")


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def table_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """CSV. Text that a spreadsheet would run as a formula gets an apostrophe, which `read_table` drops."""
    buffer = io.StringIO(newline="")
    csv.writer(buffer).writerows(map(_escape, row) for row in chain([header], rows))
    text = buffer.getvalue()
    # Excel needs a byte-order mark to read accents, and scripts dislike one: add it only when it matters.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(table_bytes(header, rows))


def _escape(cell: object) -> object:
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    return str(cell).lower() if isinstance(cell, bool) else cell
