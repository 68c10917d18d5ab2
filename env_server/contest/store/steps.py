"""The actions of every acknowledged request, each with a checksum."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from env_server.contest.store.database import CorruptStoreError, Database
from env_server.contest.store.runs import DamagedRunError, StoredRun

_SELECT = "SELECT run, sequence, actions, steps, played, at, checksum FROM steps WHERE run = ?"
_NUMBERS = struct.Struct("<4qd")


class StoredStep(NamedTuple):
    """One request. `steps` and `played` (episodes) are the run's totals after it."""

    run: int
    sequence: int
    actions: bytes
    steps: int
    played: int
    at: float

    def checksum(self) -> int:
        return zlib.crc32(_NUMBERS.pack(self.run, self.sequence, self.steps, self.played, self.at) + self.actions)


class StepTable:
    """The table `steps`. Reading a damaged row raises DamagedRunError."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def most_at_once(self) -> int:
        """How many steps `add` can take."""
        return min(1000, self._database.most_values // (len(StoredStep._fields) + 1))

    def add(self, steps: Sequence[StoredStep]) -> None:
        # One statement is one transaction, and one wait for the interpreter's lock instead of one a row.
        rows = ", ".join(["(?, ?, ?, ?, ?, ?, ?)"] * len(steps))
        values = [value for step in steps for value in (*step, step.checksum())]
        self._database.write(f"INSERT INTO steps VALUES {rows}", *values)

    def last(self, run: StoredRun) -> StoredStep:
        """Before the run's first request, this is a step with the sequence number 0 and no actions."""
        found = self._select("ORDER BY sequence DESC LIMIT 1", run.number)
        return found[0] if found else StoredStep(run.number, 0, b"", 0, 0, run.opened)

    def count(self, run: StoredRun) -> int:
        return self._database.value("SELECT max(sequence) FROM steps WHERE run = ?", run.number) or 0

    def between(self, run: StoredRun, first: int, last: int) -> list[StoredStep]:
        """The steps with these sequence numbers, both included. All of them must exist."""
        found = self._select("AND sequence BETWEEN ? AND ? ORDER BY sequence", run.number, first, last)
        if len(found) != last - first + 1:
            raise DamagedRunError("some of its steps are missing")
        return found

    def _select(self, rest: str, *values: object) -> list[StoredStep]:
        try:
            rows = self._database.rows(f"{_SELECT} {rest}", *values)
            steps = [StoredStep._make(row[:-1]) for row in rows]
            # The steps of a run that format 1 had scored have no checksums.
            intact = all(row[-1] in (None, step.checksum()) for row, step in zip(rows, steps, strict=True))
        except (CorruptStoreError, struct.error, TypeError):  # damage can also change a value's type
            intact = False
        if not intact:
            raise DamagedRunError("one of its steps is not as it was written")
        return steps
