"""The instructor's commands on a played round, with the usual number of people and log entries, and ten times that."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click

from env_server.contest.folder.contest import KEY, Contest
from env_server.contest.store.log import Change, Key, Kind
from mdp_core.display.terminal import print_table

SIZES = (300, 3000)
FORMAT_1 = Path(__file__).parent.parent / "tests/data/contest-1"
FIRST_COPY = 10  # the number of the first added entrant

# Each added person has a copy of the first one's practice run (2) and final run (3), and an extension.
COPYING = """
    INSERT INTO entrants SELECT n, 'Alias ' || n, NULL FROM copies;
    INSERT INTO people SELECT 'p' || n, 'Person ' || n, '', '{"system": "generic"}', n, 'hash' || n FROM copies;
    INSERT INTO runs SELECT 2 * n + number, id || n, n, round, attempt, request_id, lanes, episodes, opened, status
        FROM copies, runs WHERE number IN (2, 3);
    INSERT INTO draws SELECT 2 * n + run, archive FROM copies, draws WHERE run IN (2, 3);
    INSERT INTO steps SELECT 2 * n + run, sequence, actions, steps, played, at FROM copies, steps WHERE run IN (2, 3);
    INSERT INTO scores SELECT 2 * n + run, sequence, summary FROM copies, scores WHERE run IN (2, 3);
    INSERT INTO extensions SELECT n, 'final', 1.7e9 FROM copies;
    INSERT INTO log SELECT NULL, 1.7e9 + n, 'extend', n, 'final until then' FROM copies;
"""


def run() -> None:
    """CPU times, each of a whole process."""
    columns = [_measure(people) for people in SIZES]
    click.echo("\nThe gradebook: CPU seconds of each command, with two runs and 1.3 log entries for each person\n")
    rows = [(work, *(column[work] for column in columns)) for work in columns[0]]
    print_table(("command", *(f"{people:,} people" for people in SIZES)), rows, decimals=2)


def _measure(people: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_old_contest(root / "warm-up", 1)
        _cpu_seconds(root, "results", "warm-up")  # fills numba's cache
        write_old_contest(root / "lab", people)
        seconds = {"the migration, in `log`": _cpu_seconds(root, "log", "lab")}
        add_adjustments(root / "lab", people // 3)
        commands = [
            ("log", "lab"),
            ("status", "lab"),
            ("results", "lab"),
            ("grades", "lab", "grades.csv"),
            ("backup", "lab", "copy"),
            ("undo", "lab"),
            ("restore", "copy", "lab"),
        ]
        return seconds | {command[0]: _cpu_seconds(root, *command) for command in commands}


def write_old_contest(folder: Path, people: int) -> None:
    """In store format 1."""
    shutil.copytree(FORMAT_1, folder)
    (folder / KEY).write_text(os.urandom(32).hex())
    with closing(sqlite3.connect(folder / "contest.sqlite")) as database:
        database.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO copies VALUES (?)", [(FIRST_COPY + n,) for n in range(people)])
        database.executescript(COPYING)


def add_adjustments(folder: Path, count: int) -> None:
    with Contest(folder) as contest, contest.store.writing():
        for person in range(1, count + 1):
            change = Change(Key(Kind.ADJUSTMENT, "final", person), None, {"score": 50})
            contest.record("adjust", [change], "final", reason="appeal")


def _cpu_seconds(folder: Path, *arguments: str) -> float:
    began = sum(os.times()[2:4])
    command = [sys.executable, "-m", "env_server", "contest", *arguments]
    finished = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if finished.returncode:
        raise click.ClickException(finished.stderr.decode())
    return sum(os.times()[2:4]) - began
