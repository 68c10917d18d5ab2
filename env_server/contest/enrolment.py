"""Turning a class list into entrants and tickets. Importing again adds people and changes nobody's ticket."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from env_server.contest.aliases import new_alias
from env_server.contest.folder import Contest
from env_server.contest.records import delete_runs
from env_server.contest.roster import Person
from env_server.contest.settings import PRACTICE
from env_server.contest.store import Store
from mdp_core.errors import UserError
from mdp_core.files import creating
from mdp_core.tables import table_bytes


class Issued(NamedTuple):
    id: str
    name: str
    email: str
    alias: str
    ticket: str


@contextmanager
def issuing(store: Store, path: Path) -> Iterator[list[Issued]]:
    """A transaction whose tickets are on the disk before it commits: the file is their only copy."""
    issued: list[Issued] = []
    written = False
    try:
        with store.writing(), creating(path, 0o600) as file:
            written = True
            yield issued
            file.write(table_bytes(Issued._fields, issued))
    except FileExistsError:
        raise UserError(
            f"{path} already exists, and may be the only copy of some tickets. Choose a new name."
        ) from None
    except sqlite3.Error:
        if written:  # these tickets were never valid
            path.unlink(missing_ok=True)
        raise


def enrol(contest: Contest, people: list[Person], tickets: Path) -> list[Issued]:
    """All or nothing. Returns the new people."""
    store = contest.store
    with issuing(store, tickets) as issued:
        known = _Directory(map(stored_person, store.all("SELECT * FROM people")))
        aliases, new = {row[0] for row in store.all("SELECT alias FROM entrants")}, {}
        for listed in people:
            if (earlier := known.find(listed)) is None:
                ticket, secret_hash = contest.new_ticket()
                entrant = _entrant_for(store, listed.team, aliases)
                row = (listed.id, listed.name, listed.email, json.dumps(listed.identity), entrant, secret_hash)
                person, new[store.run("INSERT INTO people VALUES (?, ?, ?, ?, ?, ?)", *row)] = listed, ticket
            else:
                person = _update(store, earlier, listed, aliases)
            known.add(person, replacing=earlier)
            _rename(store, person, aliases)
        query = "SELECT id, name, email, alias FROM people JOIN entrants ON number = entrant WHERE people.rowid = ?"
        issued += [Issued._make((*store.one(query, row), ticket)) for row, ticket in new.items()]
        store.log("roster", f"{len(people)} listed, {len(issued)} new")
    return issued


def stored_person(row: sqlite3.Row) -> Person:
    return Person(row["id"], row["name"], row["email"], json.loads(row["identity"]))


class _Directory:
    """Finds the enrolled person whom a row means, and stops at any doubt: a mix-up would misplace a grade."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._by_key: dict[tuple[str, ...], Person] = {}
        for person in people:
            self.add(person)

    def add(self, person: Person, replacing: Person | None = None) -> None:
        for key in replacing.keys() if replacing else ():
            self._by_key.pop(key, None)
        self._by_key.update(dict.fromkeys(person.keys(), person))

    def find(self, listed: Person) -> Person | None:
        matches = {key: self._by_key[key] for key in listed.keys() if key in self._by_key}  # noqa: SIM118
        if not matches:
            return None
        found = next(iter(matches.values()))
        ids_differ = _has_id(found) and _has_id(listed) and _bare(found.id) != _bare(listed.id)
        if ids_differ and {key[0] for key in matches} == {"handle"}:
            return None  # namesakes at two mail domains
        names_differ = found.name and listed.name and _words(found.name) != _words(listed.name)
        only_one_sign = len({key[-1] for key in matches}) == 1
        if ids_differ or (names_differ and only_one_sign) or len({p.id for p in matches.values()}) > 1:
            others = " and ".join(sorted({f"{p.name} ({p.id})" for p in matches.values()}))
            raise UserError(
                f"{listed.place}: {listed.name} ({listed.id}) shares an id, email or username with {others}, but "
                "does not seem to be the same person. Correct the row. Nobody was enrolled."
            )
        return found


def _has_id(person: Person) -> bool:
    return person.id not in (person.email, person.identity.get("username"))


def _bare(text: str) -> str:
    return text.casefold().lstrip("0")


def _words(name: str) -> set[str]:
    return set(name.casefold().replace(",", " ").split())


def _update(store: Store, earlier: Person, listed: Person, aliases: set[str]) -> Person:
    def newer(old: str, new: str) -> str:
        """Leading zeros that a spreadsheet has dropped since stay."""
        return max(old, new, key=len) if _bare(old) == _bare(new) else new or old

    identity = earlier.identity | {key: newer(earlier.identity.get(key, ""), v) for key, v in listed.identity.items()}
    if listed.identity["system"] == "generic":  # a typed list of teams does not change the course system
        identity = identity | earlier.identity
    person_id = newer(earlier.id, listed.id) if _has_id(listed) else earlier.id
    person = listed._replace(
        id=person_id, name=listed.name or earlier.name, email=listed.email or earlier.email, identity=identity
    )
    change = "UPDATE people SET id = ?, name = ?, email = ?, identity = ? WHERE id = ?"
    store.run(change, person.id, person.name, person.email, json.dumps(identity), earlier.id)
    entrant = store.one("SELECT entrants.* FROM people JOIN entrants ON number = entrant WHERE id = ?", person.id)
    if person.team and person.team.casefold() != entrant["team"]:
        if store.one("SELECT 1 FROM runs WHERE entrant = ? AND round != ?", entrant["number"], PRACTICE):
            raise UserError(f"{listed.place}: {person.name} has played a scored round, and so cannot change team.")
        store.run("UPDATE people SET entrant = ? WHERE id = ?", _entrant_for(store, person.team, aliases), person.id)
        drop_if_empty(store, entrant["number"])
    return person


def _entrant_for(store: Store, team: str, aliases: set[str]) -> int:
    if team and (row := store.one("SELECT number FROM entrants WHERE team = ?", team.casefold())):
        return int(row[0])
    aliases.add(alias := new_alias(aliases))
    return store.run("INSERT INTO entrants VALUES (NULL, ?, ?)", alias, team.casefold() or None)


def _rename(store: Store, person: Person, aliases: set[str]) -> None:
    if person.alias:
        change = "UPDATE entrants SET alias = ? WHERE number = (SELECT entrant FROM people WHERE id = ?)"
        try:
            store.run(change, person.alias, person.id)
        except sqlite3.IntegrityError:
            raise UserError(f"{person.place}: the alias {person.alias!r} is already taken.") from None
        aliases.add(person.alias)


def drop_if_empty(store: Store, entrant: int) -> None:
    """Deletes an entrant whom nobody is behind any more, with all their runs."""
    if not store.one("SELECT 1 FROM people WHERE entrant = ?", entrant):
        delete_runs(store, "entrant = ?", entrant)
        store.run("DELETE FROM extensions WHERE entrant = ?", entrant)
        store.run("DELETE FROM entrants WHERE number = ?", entrant)
