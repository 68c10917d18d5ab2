"""What the contest's commands have written outside the store."""

from collections.abc import Iterable

from env_server.contest.store.database import Database


class OutputTable:
    """The table `outputs`. A purpose names a command and a round, and a digest stands for a file's content."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def digests(self, purpose: str) -> set[str]:
        return {digest for (digest,) in self._database.rows("SELECT digest FROM outputs WHERE purpose = ?", purpose)}

    def everything(self) -> list[tuple[str, str]]:
        """Pairs of a purpose and a digest."""
        return self._database.rows("SELECT purpose, digest FROM outputs")

    def add(self, pairs: Iterable[tuple[str, str]]) -> None:
        with self._database.writing():
            for purpose, digest in pairs:
                self._database.write("INSERT OR IGNORE INTO outputs VALUES (?, ?)", purpose, digest)
