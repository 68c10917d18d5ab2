"""The log as it is stored. Rows are only added, except by an erasure or a repair."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from env_server.contest.store.checked import CheckedTable, DamagedRow
from env_server.contest.store.database import Database
from env_server.contest.store.log import ABOUT_A_PERSON, Change, Event, Key, Kind

_MISCOUNTED = """SELECT number, sum(written), sum(found) FROM (
    SELECT number, changes AS written, 0 AS found FROM events UNION ALL SELECT event, 0, 1 FROM changes)
    GROUP BY number HAVING sum(written) != sum(found)"""


def events_table(database: Database) -> CheckedTable:
    return CheckedTable(database, "events", "at, author, action, round, entrant, reason, undoes, changes")


class LogTables:
    """The tables `events` and `changes`. Each event counts its changes, so that a lost row shows too."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._events = events_table(database)
        self._changes = CheckedTable(database, "changes", "event, kind, round, subject, old, new, reason")
        self._last_rows: tuple[list[Any], list[Any]] = ([], [])
        self._last_events: list[Event] = []

    def last_number(self) -> int:
        return self._database.value("SELECT max(number) FROM events") or 0

    def append(self, event: Event) -> int:
        """Returns the event's number."""
        with self._database.writing():
            number = self._events.add(
                at=event.at,
                author=event.author,
                action=event.action,
                round=event.round_name,
                entrant=event.entrant,
                reason=event.reason,
                undoes=event.undoes,
            )
            self.add_changes(number, event.changes)
        return number

    def add_changes(self, event_number: int, changes: Sequence[Change]) -> None:
        for key, old, new, reason in changes:
            self._changes.add(
                event=event_number,
                kind=key.kind,
                round=key.round_name,
                subject=key.subject,
                old=json.dumps(old),
                new=json.dumps(new),
                reason=reason,
            )
        counted = self._database.value("SELECT changes FROM events WHERE number = ?", event_number)
        self._events.update(event_number, changes=counted + len(changes))

    def events(self) -> list[Event]:
        """Oldest first. A command reads them several times, so they are parsed again only after a change."""
        with self._database.reading():
            rows = (self._events.rows(), self._changes.rows())
        if rows != self._last_rows:
            self._last_events = self._parsed(*rows)
            self._last_rows = rows
        return list(self._last_events)

    def values_in_force(self, before: float = math.inf) -> dict[Key, Any]:
        """The latest value of each key in the entries before that number, unless it is None."""
        events = [event for event in self.events() if event.number < before]
        latest = {change.key: change.new for event in events for change in event.changes}
        return {key: value for key, value in latest.items() if value is not None}

    def forget_person(self, person: int, entrants: Collection[int]) -> None:
        """Deletes the changes about a person, and every reason that could name them."""
        for event in self.events():
            keys = [change.key for change in event.changes]
            is_about_them = any(key.kind in ABOUT_A_PERSON and key.subject == person for key in keys)
            if event.reason and event.action != "roster" and (is_about_them or event.entrant in entrants):
                self._events.update(event.number, reason="(erased)")
        self._delete_changes(ABOUT_A_PERSON, [person])

    def forget_entrant(self, entrant: int) -> None:
        """Deletes the changes about an entrant and its runs."""
        runs = [run for (run,) in self._database.rows("SELECT number FROM runs WHERE entrant = ?", entrant)]
        self._delete_changes((Kind.ALIAS, Kind.HAND_IN), [entrant])
        self._delete_changes((Kind.VOID,), runs)

    def damaged_rows(self) -> list[DamagedRow]:
        """With the events that have lost a change, and the changes that have lost their event."""
        lost = [
            DamagedRow("log", {"entry": number, "changes written": written, "changes found": found})
            for number, written, found in self._database.rows(_MISCOUNTED)
        ]
        return [*self._events.damaged_rows(), *self._changes.damaged_rows(), *lost]

    def repair(self) -> None:
        """A damaged change is deleted, since it could be about anyone. A damaged event stays as it reads."""
        for row in self._changes.damaged_rows():
            self._changes.delete(row.values["number"])
        for row in self._events.damaged_rows():
            self._events.sign(row.values["number"])
        self._database.write("DELETE FROM changes WHERE event NOT IN (SELECT number FROM events)")
        self._count_again()

    def _parsed(self, event_rows: list[Any], change_rows: list[Any]) -> list[Event]:
        changes = defaultdict(list)
        for _, event, kind, round_name, subject, old, new, reason in change_rows:
            key = Key(Kind(kind), round_name, subject)
            changes[event].append(Change(key, json.loads(old), json.loads(new), reason))
        written = {number: count for number, *_, count in event_rows if count}
        if written != {number: len(found) for number, found in changes.items()}:
            raise self._changes.damage()
        return [Event._make((*fields, tuple(changes[number]), number)) for number, *fields, _ in event_rows]

    def _delete_changes(self, kinds: Collection[Kind], subjects: Collection[int]) -> None:
        for number, _, kind, _, subject, *_ in self._changes.rows():
            if kind in kinds and subject in subjects:
                self._changes.delete(number)
        self._count_again()

    def _count_again(self) -> None:
        for number, _, found in self._database.rows(_MISCOUNTED):
            self._events.update(number, changes=found)
