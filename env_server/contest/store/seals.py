"""What is fixed about rounds that have begun, and which worlds are no longer secret."""

import json
from typing import Any, Literal, NamedTuple

from env_server.contest.store.checked import CheckedTable
from env_server.contest.store.database import Database


class Seal(NamedTuple):
    """A round's rules and the identity of its worlds, as its first run fixed them."""

    rules: dict[str, Any]
    signatures: list[str]
    """One for each fixed world that the round plays. A family has none."""
    file_digest: str
    """Of the round's world file, if it has one, so that a later edit can be reported."""
    number: int = 0


class ShownWorld(NamedTuple):
    """A fixed world that entrants may know, and the round that first showed it."""

    signature: str
    round_name: str
    how: Literal["practice", "reveal"]
    at: float


class SealTables:
    """The tables `seals` and `shown_worlds`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.checked = CheckedTable(database, "seals", "rules, signatures, file_digest")

    def add(self, seal: Seal, archive: bytes | None) -> int:
        """`archive` holds whatever the round needs in place of its files. Returns the seal's number."""
        rules = json.dumps(seal.rules)
        signatures = json.dumps(seal.signatures)
        return self.checked.add(rules=rules, signatures=signatures, file_digest=seal.file_digest, archive=archive)

    def by_number(self) -> dict[int, Seal]:
        return {
            number: Seal(json.loads(rules), json.loads(signatures), file_digest, number)
            for number, rules, signatures, file_digest in self.checked.rows()
        }

    def archive(self, seal: Seal) -> bytes | None:
        return self._database.value("SELECT archive FROM seals WHERE number = ?", seal.number)

    def shown_worlds(self) -> dict[str, ShownWorld]:
        """By signature."""
        rows = self._database.rows("SELECT signature, round, how, at FROM shown_worlds")
        return {row[0]: ShownWorld._make(row) for row in rows}

    def add_shown_world(self, shown: ShownWorld) -> None:
        self._database.write("INSERT OR IGNORE INTO shown_worlds VALUES (?, ?, ?, ?)", *shown)
