"""Tables whose rows carry a checksum, so that damage to one cannot change a grade unnoticed."""

import zlib
from typing import Any, NamedTuple

from env_server.contest.store.database import CorruptStoreError, Database
from mdp_core.support.shell import command_line


class DamagedRow(NamedTuple):
    """A row that is not as it was written, as it reads now."""

    table: str
    values: dict[str, Any]


def checksum(values: object) -> int:
    return zlib.crc32(ascii(values).encode())


class CheckedTable:
    """A table with the columns `number` and `checksum`. The checksum covers the number and the given columns."""

    def __init__(self, database: Database, name: str, columns: str) -> None:
        self._database = database
        self._name = name
        self._columns = ["number", *columns.split(", ")]
        self._select = f"SELECT number, {columns}, checksum FROM {name}"
        self._last_read: list[Any] = []
        self._intact: list[Any] = []

    def rows(self) -> list[Any]:
        """In order, each with its number first. While the table stays the same, this is the same list."""
        read = self._database.rows(f"{self._select} ORDER BY number")
        if read != self._last_read:
            if not all(map(_is_intact, read)):
                raise self.damage()
            self._last_read = read
            self._intact = [row[:-1] for row in read]
        return self._intact

    def add(self, **values: object) -> int:
        """Returns the new row's number."""
        statement = f"INSERT INTO {self._name} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self._database.writing():
            number = self._database.write(statement, *values.values())
            self.sign(number)
        return number

    def update(self, number: int, **values: object) -> None:
        """Read the table first, or damage to the row's other columns would get a good checksum."""
        assignments = ", ".join(f"{column} = ?" for column in values)
        with self._database.writing():
            self._database.write(f"UPDATE {self._name} SET {assignments} WHERE number = ?", *values.values(), number)
            self.sign(number)

    def delete(self, number: int) -> None:
        self._database.write(f"DELETE FROM {self._name} WHERE number = ?", number)

    def sign(self, number: int) -> None:
        """Takes the row for right, as it reads now."""
        for row in self._database.rows(f"{self._select} WHERE number = ?", number):
            self._database.write(f"UPDATE {self._name} SET checksum = ? WHERE number = ?", checksum(row[:-1]), number)

    def damaged_rows(self) -> list[DamagedRow]:
        damaged = [row[:-1] for row in self._database.rows(self._select) if not _is_intact(row)]
        return [DamagedRow(self._name, dict(zip(self._columns, row, strict=True))) for row in damaged]

    def damage(self) -> CorruptStoreError:
        repair = command_line("env-server", "contest", "repair", self._database.path.parent)
        return CorruptStoreError(
            f"{self._database.path} is damaged: its table of {self._name} is not as it was written, so grades could "
            f"be wrong. `contest restore` goes back to a backup. To see the damage and go on from here: {repair}"
        )


def _is_intact(row: tuple[Any, ...]) -> bool:
    return bool(row[-1] == checksum(row[:-1]))
