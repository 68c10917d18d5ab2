"""Reading a table of extensions: who, and how many minutes or until when."""

import re
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from env_server.contest.state.rounds import Round
from mdp_core.errors import UserError, choices
from mdp_core.formats.spellings import comparable
from mdp_core.formats.tables import Table, read_table
from mdp_core.formats.unused_columns import check_unused_columns, words

MAX_ROWS = 100_000
MAX_MINUTES = 1_000_000
MINUTES_IN = {"minutes": 1, "hours": 60, "days": 24 * 60}
# In the order in which they are tried, where a row fills several.
WHO_COLUMNS = {
    "who": (),
    "student_id": ("sid", "sis user id", "id number", "student number", "org defined id"),
    "email": ("email address", "mail"),
    "username": ("login", "sis login id", "login id", "netid"),
    "id": (),
    "name": ("student", "full name", "student name"),
    "alias": (),
    "team": (),
}
COLUMNS = WHO_COLUMNS | {
    "minutes": ("extra minutes",),
    "hours": ("extra hours",),
    "days": ("extra days",),
    "until": ("deadline", "new deadline"),
    "round": ("assignment",),
    "reason": ("note",),
}
REQUIRED = ("|".join(WHO_COLUMNS), "minutes|hours|days|until")
KEEP_THE_GRANTED = "Keep only the rows of the extensions that you grant."
REMEDIES = {
    words("approved approval granted accepted denied rejected declined decision status cancelled"): KEEP_THE_GRANTED,
    words("round assignment homework hw lab task exercise exam"): "If it names each row's round, call it round.",
    words("minutes mins hours hrs days weeks extension multiplier factor percent deadline until"): (
        "If it gives extra time, put that under minutes, hours, days or until."
    ),
}


class Request(NamedTuple):
    """An extension that is asked for. It has either `minutes` or `until`."""

    who: str
    minutes: float = 0.0
    until: float | None = None
    reason: str = ""
    place: str = ""
    """The file and line, for messages."""
    also_called: tuple[str, ...] = ()
    """What the row's other columns say of who it is."""


def read_extensions(
    path: Path, round_name: str, rounds: Collection[Round], encoding: str | None = None
) -> list[Request]:
    """If the table has a column `round`, the rows for the others of these `rounds` are left out."""
    table = read_table(path, COLUMNS, REQUIRED, encoding=encoding)
    if len(table) > MAX_ROWS:
        raise UserError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    check_unused_columns(table, REMEDIES, for_yes_no=KEEP_THE_GRANTED)
    cells = table.columns.get("round", [""] * len(table))
    rows = [row for row, cell in enumerate(cells) if not cell or _round_named(table, row, rounds) == round_name]
    if not rows:
        raise UserError(f"{path} has no row for the round {round_name!r}.")
    return [_request(table, row) for row in rows]


def _round_named(table: Table, row: int, rounds: Collection[Round]) -> str:
    """A row may give a round's name or its title."""
    cell = table.columns["round"][row]
    names = [round_.name for round_ in rounds]
    if cell in names:
        return cell
    fitting = [each.name for each in rounds if comparable(cell) in map(comparable, (each.name, each.title or ""))]
    if not fitting:
        raise table.error(row, f"there is no round {cell[:40]!r}. {choices(cell[:40], names)}")
    if len(fitting) > 1:
        raise table.error(row, f"{cell[:40]!r} fits several rounds. Write one of: {', '.join(fitting)}.")
    return fitting[0]


def _request(table: Table, row: int) -> Request:
    cells = {column: values[row] for column, values in table.columns.items() if values[row]}
    names = [cells[column] for column in WHO_COLUMNS if column in cells]
    if not names:
        raise table.error(row, "this row names nobody.")
    units = [unit for unit in MINUTES_IN if unit in cells]
    if bool(units) == ("until" in cells):
        raise table.error(row, "give either minutes (or hours, or days) or until.")
    minutes = sum(MINUTES_IN[unit] * _amount(table, row, cells[unit]) for unit in units)
    if minutes > MAX_MINUTES:
        raise table.error(row, f"an extension can be at most {MAX_MINUTES:,} minutes.")
    until = _moment(table, row, cells["until"]) if "until" in cells else None
    place = f"{table.path}, line {table.lines[row]}"
    return Request(names[0], minutes, until, cells.get("reason", ""), place, tuple(names[1:]))


def _amount(table: Table, row: int, cell: str) -> float:
    """Three digits after a point or a comma are refused, since 1,440 could be either of two numbers."""
    if not re.fullmatch(r"\d{1,9}([.,]\d{1,2})?", cell, re.ASCII):
        raise table.error(row, f"{cell[:40]!r} is not a plain amount such as 90, 1440 or 1.5.")
    return float(cell.replace(",", "."))


def _moment(table: Table, row: int, cell: str) -> float:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None or not 2000 <= moment.year <= 2999:
        raise table.error(row, f"{cell[:40]!r} is not a date, a time and a time zone, as in 2027-03-17T12:00+01:00.")
    return moment.timestamp()
