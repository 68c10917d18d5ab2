"""Turning a store of format 1 into one of format 2, in one transaction."""

import json
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from env_server.contest.store.checked import checksum
from env_server.contest.store.database import FILE, CorruptStoreError, Database, StoreError, holding, write_lock
from env_server.contest.store.files import AT_REST, check_intact, copy_store
from env_server.contest.store.log import Change, Event, Key, Kind
from env_server.contest.store.log_tables import events_table
from env_server.contest.store.people import Details
from env_server.contest.store.schema import FORMAT, create_statements
from env_server.contest.store.steps import StoredStep
from env_server.contest.store.store import Store
from mdp_core.errors import UserError

OLD_COPY = f"{FILE}.format-1"

_REBUILT = ("entrants", "people", "runs")
_RESHAPE = [
    *(f"ALTER TABLE {table} RENAME TO old_{table}" for table in _REBUILT),
    *create_statements(*_REBUILT, "erased_tickets", "events", "changes", "seals", "shown_worlds"),
    *create_statements("judging_draws", "hand_ins", "programs", "judgements", "unwritten_dates", "outputs"),
    "CREATE INDEX log_by_entrant ON log (entrant)",
    "ALTER TABLE draws RENAME TO run_worlds",
    "ALTER TABLE steps ADD COLUMN checksum INTEGER",
    "ALTER TABLE scores ADD COLUMN checksum INTEGER",
    # The numbers of erased entrants and runs are never used again.
    "INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence WHERE name GLOB 'old_*'",
    "INSERT INTO entrants SELECT number, alias, team, '' FROM old_entrants",
    """INSERT INTO runs SELECT number, id, entrant, round, attempt, request_id, lanes, episodes, opened,
        CASE WHEN round = 'practice' THEN (
            SELECT opened FROM old_runs AS next
            WHERE (next.entrant, next.round, next.attempt) = (run.entrant, run.round, run.attempt + 1)) END
        FROM old_runs AS run""",
]
# A grade follows from a run's stored score or, where that is not up to date, from its steps.
_ADD_CHECKSUMS = [
    "UPDATE scores SET checksum = checksum(summary)",
    """UPDATE steps SET checksum = step_checksum(run, sequence, actions, steps, played, at) WHERE run IN (
        SELECT number FROM runs LEFT JOIN scores ON run = number
        WHERE round != 'practice' AND sequence IS NOT (SELECT max(sequence) FROM steps WHERE run = number))""",
]
_FINISH = [
    *(f"DROP TABLE {table}" for table in ("old_entrants", "old_people", "old_runs", "extensions", "marks", "log")),
    f"PRAGMA user_version = {FORMAT}",
    f"PRAGMA application_id = {AT_REST}",
]


class StoreInUseError(UserError):
    """The store cannot be migrated, because another program has it open."""


@contextmanager
def migrating(folder: Path, event: Event, new_alias: Callable[[set[str]], str]) -> Iterator[Store | None]:
    """Yields the store in format 2, not yet committed, or None if another command has just migrated it.

    `event` is logged as the migration. Any failure, in the block too, leaves the store in format 1.
    """
    with holding(write_lock(folder)) as lock, closing(Database(folder / FILE, lock)) as database:
        if database.value("PRAGMA user_version") != 1:
            yield None
            return
        check_intact(database)
        copy_store(database, folder / OLD_COPY, at_rest=False)
        _leave_wal(database)
        database.define("checksum", checksum)
        database.define("step_checksum", _step_checksum)
        try:
            with database.writing():
                database.write_all(_RESHAPE + _ADD_CHECKSUMS)
                store = Store(database)
                _Converter(store, event, new_alias).convert()
                yield store
                database.write_all(_FINISH)
        except UserError:
            database.rows("PRAGMA journal_mode = WAL")  # as format 1 expects
            raise


def _step_checksum(*fields: Any) -> int:
    try:
        return StoredStep(*fields).checksum()
    except (struct.error, TypeError):  # a damaged step must cost only its own run
        return -1


def _leave_wal(database: Database) -> None:
    """This works only while no other program is connected, such as a server that would go on writing format 1."""
    database.wait_at_most(2)
    try:
        database.rows("PRAGMA journal_mode = DELETE")
    except CorruptStoreError:
        raise
    except StoreError as error:
        raise StoreInUseError(
            f"{error} It needs a one-time migration, for which nothing else may have it open. Stop the contest's "
            "server, and run this again. No step is lost, and clients reconnect for two minutes."
        ) from None


class _Converter:
    """Writes the old tables' contents as changes. Each joins the log entry that made it, so that it can be undone."""

    def __init__(self, store: Store, migration: Event, new_alias: Callable[[set[str]], str]) -> None:
        self._store = store
        self._database = store.database
        self._events = events_table(store.database)
        self._copy_log()
        self._migration = store.log.append(migration)
        self._new_alias = new_alias
        self._members: dict[int, list[int]] = {}

    def convert(self) -> None:
        self._convert_people()
        for entrant, round_name, closes in self._database.rows("SELECT entrant, round, closes FROM extensions"):
            event = self._entry("extend", round_name, f"{round_name} until *", entrant)
            for person in self._members.get(entrant, ()):
                self._set(event, Key(Kind.EXTENSION, round_name, person), [0, closes])
        voided = "SELECT number, entrant, round, attempt FROM old_runs WHERE status = 'void'"
        for run, entrant, round_name, attempt in self._database.rows(voided):
            event = self._entry("void", round_name, f"{round_name}, attempt {attempt} *", entrant)
            self._set(event, Key(Kind.VOID, round_name, run), self._members.get(entrant, []))
        for round_name, kind, at in self._database.rows("SELECT round, kind, at FROM marks"):
            event = self._entry("freeze" if kind == "frozen" else "reveal", round_name, f"{round_name} ", None)
            self._set(event, Key(Kind(kind), round_name), at)

    def _copy_log(self) -> None:
        query = "SELECT number, at, action, entrant, detail FROM log"
        for number, at, action, entrant, detail in self._database.rows(query):
            self._events.add(number=number, at=at, author="", action=action, round="", entrant=entrant, reason=detail)

    def _convert_people(self) -> None:
        entrants = {entrant.number: entrant for entrant in self._store.people.entrants()}
        aliases = {entrant.alias for entrant in entrants.values()}
        query = "SELECT id, name, email, identity, entrant, secret_hash FROM old_people ORDER BY rowid"
        for person_id, name, email, identity, entrant, secret_hash in self._database.rows(query):
            own_entrant = entrant
            if entrants[entrant].team is not None:
                alias = self._new_alias(aliases)
                aliases.add(alias)
                own_entrant = self._store.people.add_entrant(alias).number
            person = self._store.people.add(Details(person_id, name, email, json.loads(identity)), own_entrant)
            self._members.setdefault(entrant, []).append(person.number)
            self._set(self._migration, Key(Kind.TICKET, "", person.number), secret_hash)
            if own_entrant != entrant:
                self._set(self._migration, Key(Kind.TEAM, "", person.number), entrant)

    def _entry(self, action: str, round_name: str, pattern: str, entrant: int | None) -> int:
        """The number of the latest old entry that fits, or else of the migration."""
        query = "SELECT max(number) FROM log WHERE action = ? AND detail || ' ' GLOB ? AND entrant IS ?"
        number = self._database.value(query, action, pattern, entrant)
        if number:
            self._events.update(number, round=round_name)
        return number or self._migration

    def _set(self, event: int, key: Key, value: object) -> None:
        self._store.log.add_changes(event, [Change(key, None, value)])
