"""The entries of the log whose times have yet to be written to the settings."""

from env_server.contest.store.database import Database


class UnwrittenDates:
    """The table `unwritten_dates`, which is empty except during a command or after its crash."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self) -> list[int]:
        return [entry for (entry,) in self._database.rows("SELECT event FROM unwritten_dates")]

    def add(self, entry: int) -> None:
        self._database.write("INSERT INTO unwritten_dates VALUES (?)", entry)

    def clear(self) -> None:
        self._database.write("DELETE FROM unwritten_dates")
