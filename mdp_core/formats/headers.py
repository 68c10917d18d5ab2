"""Finding a table's header row, and which column is which."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mdp_core.errors import UserError
from mdp_core.formats.notes import tell
from mdp_core.formats.sheets import Row, Sheet
from mdp_core.formats.spellings import plain_heading

HEADER_WITHIN = 100  # rows from the top


class Header(NamedTuple):
    """A header row. The rest of `sheet.rows` lies below it."""

    sheet: Sheet
    line: int
    cells: list[str]
    names: list[str]
    """The wanted column that each cell stands for, or ""."""
    above: list[Row]


def find_header(
    path: Path,
    sheets: Iterator[Sheet],
    wanted: Mapping[str, Sequence[str]],
    required: Sequence[str],
    stand_ins: Mapping[str, Sequence[str]],
) -> Header:
    """The first row that has every `required` column. Only one sheet of a workbook may have such a row."""
    name_of = _by_heading(wanted)
    stands_in_for = _by_heading(stand_ins)
    fewest_missing = list(required)
    headers = []
    for sheet in sheets:
        above: list[Row] = []
        for line, cells in islice(sheet.rows, HEADER_WITHIN):
            names = _column_names(cells, name_of, stands_in_for)
            missing = [need for need in required if set(need.split("|")).isdisjoint(names)]
            if not missing:
                headers.append(Header(sheet, line, cells, names, above))
                break
            fewest_missing = min(fewest_missing, missing, key=len)
            above.append((line, cells))
        if headers and sheet.name is None:
            break
    if not headers:
        needs = ", ".join(" or ".join(need.split("|")[:2]) for need in fewest_missing)
        raise UserError(f"{path}: found no header row with the column(s) {needs}. Add or rename the headings.")
    if len(headers) > 1:
        both = f"{headers[0].sheet.name!r} and {headers[1].sheet.name!r}"
        raise UserError(f"{path}: the sheets {both} both hold such a table. Join them, or save one of them alone.")
    return headers[0]


def _by_heading(columns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {plain_heading(heading): name for name, others in columns.items() for heading in (name, *others)}


def _column_names(cells: list[str], name_of: Mapping[str, str], stands_in_for: Mapping[str, str]) -> list[str]:
    headings = list(map(plain_heading, cells))
    present = set(map(name_of.get, headings))
    usable = {heading: name for heading, name in stands_in_for.items() if name not in present}
    return [name_of.get(heading) or usable.get(heading, "") for heading in headings]


def column_places(path: Path, header: Header, first_of_several: Collection[str]) -> dict[str, int]:
    """Where each wanted column is."""
    places: dict[str, int] = {}
    for place, name in enumerate(header.names):
        if name and places.setdefault(name, place) != place and name not in first_of_several:
            both = f"{header.cells[places[name]].strip()!r} and {header.cells[place].strip()!r}"
            raise UserError(f"{path}, line {header.line}: {both} could both be the {name}. Rename or remove one.")
    return places


def check_titles(path: Path, header: Header, columns: Mapping[int, list[str]]) -> None:
    """Rows above the header are skipped as titles, but sorting a sheet can also put data there."""
    first_rows = islice(zip(*columns.values(), strict=True), HEADER_WITHIN)
    data_kinds = {tuple(map(_kind, row)) for row in first_rows}
    for line, cells in header.above:
        kinds = tuple(_kind(cells[place].strip() if place < len(cells) else "") for place in columns)
        if kinds not in data_kinds or {"number", "email"}.isdisjoint(kinds):
            continue
        if len(kinds) - kinds.count("empty") > 2 or "text" not in kinds:
            raise UserError(
                f"{path}, line {line}: this looks like data, but is above the header on line {header.line}. "
                "Move the header to the top, or delete the row."
            )
        tell(f"{path}, line {line} was skipped as a title, since the header is on line {header.line}.")


def _kind(cell: str) -> str:
    if not cell:
        return "empty"
    if re.fullmatch(r"[-+−]?\d[\d.,/%]*", cell):
        return "number"
    return "email" if "@" in cell else "text"
