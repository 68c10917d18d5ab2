"""People, and the entrants that they play as."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from env_server.contest.store.checked import CheckedTable
from env_server.contest.store.database import Database


class Details(NamedTuple):
    """What class lists have said about a person."""

    id: str
    name: str
    email: str
    identity: dict[str, str]


class StoredPerson(NamedTuple):
    """Someone who has been in a class list. `number` never changes, though `id` may."""

    number: int
    id: str
    name: str
    email: str
    identity: dict[str, str]
    own_entrant: int
    """The entrant that they play as when they are in no team."""

    @property
    def details(self) -> Details:
        return Details(self.id, self.name, self.email, self.identity)

    @property
    def label(self) -> str:
        """How messages name the person."""
        return f"{self.name} ({self.id})" if self.name else self.id


class Entrant(NamedTuple):
    """Who has runs and a place on the board: one person, or one team."""

    number: int
    alias: str
    team: str | None
    team_round: str
    """The round whose own list made the team, or "" for a team of the whole course."""


class PeopleTables:
    """The tables `people`, `entrants` and `erased_tickets`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.checked = CheckedTable(database, "people", "id, name, email, identity, entrant")

    def everyone(self) -> list[StoredPerson]:
        """In the order of enrolment."""
        rows = self.checked.rows()
        return [StoredPerson._make((*first, json.loads(identity), entrant)) for *first, identity, entrant in rows]

    def add(self, details: Details, own_entrant: int) -> StoredPerson:
        number = self.checked.add(**_columns(details), entrant=own_entrant)
        return StoredPerson(number, *details, own_entrant)

    def update(self, person: int, details: Details) -> None:
        self.checked.update(person, **_columns(details))

    def delete(self, person: int, secret_hashes: Iterable[str]) -> None:
        self.checked.delete(person)
        self.add_erased_tickets(secret_hashes)

    def erased_tickets(self) -> set[str]:
        return {row[0] for row in self._database.rows("SELECT secret_hash FROM erased_tickets")}

    def add_erased_tickets(self, secret_hashes: Iterable[str]) -> None:
        for secret_hash in secret_hashes:
            self._database.write("INSERT OR IGNORE INTO erased_tickets VALUES (?)", secret_hash)

    def entrants(self) -> list[Entrant]:
        return list(map(Entrant._make, self._database.rows("SELECT number, alias, team, team_round FROM entrants")))

    def add_entrant(self, alias: str, team: str | None = None, team_round: str = "") -> Entrant:
        number = self._database.write("INSERT INTO entrants VALUES (NULL, ?, ?, ?)", alias, team, team_round)
        return Entrant(number, alias, team, team_round)

    def set_alias(self, entrant: int, alias: str) -> None:
        self._database.write("UPDATE entrants SET alias = ? WHERE number = ?", alias, entrant)

    def delete_entrant(self, entrant: int) -> None:
        self._database.write("DELETE FROM entrants WHERE number = ?", entrant)


def _columns(details: Details) -> dict[str, str]:
    return details._asdict() | {"identity": json.dumps(details.identity)}
