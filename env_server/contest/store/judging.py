"""What judged rounds keep: their secret tests, what was handed in, the code, and how it was judged."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from env_server.contest.store.checked import checksum
from env_server.contest.store.database import CorruptStoreError, Database
from env_server.contest.store.runs import DamagedRunError
from env_server.contest.store.scores import Score


class Draw(NamedTuple):
    """The secrets that all of a round's submissions meet."""

    key: int
    """Draws the functions' inputs."""
    archive: bytes
    """The secret worlds and luck."""


class HandIn(NamedTuple):
    """A submission that was taken for an entrant. It has either a `program` (a digest) or a `problem`."""

    entrant: int
    members: list[int]
    """The numbers of the entrant's people when it was taken."""
    round_name: str
    source: str
    submitter: str
    """A digest of how the download named them."""
    program: str | None
    problem: str | None
    notes: list[str]
    submitted_at: str | None
    """In ISO 8601, with a time zone only if the download gave one."""
    marked_late: bool | None
    upload: int | None
    """The course system's number for it, where later uploads have higher ones."""
    attempt: int
    """0, unless the instructor has had it judged again."""
    taken_at: float
    modified: float | None = None
    """The time of its newest file."""
    replaces: int | None = None
    """The number of the submission of other code whose place it took."""
    is_surely_newer: bool = True
    """Than that one, by the course system's word or the instructor's."""
    participant: str | None = None
    """Moodle's number for the submitter, which differs from one assignment to the next."""
    absent_at: float | None = None
    """When the latest download that lacked it was made."""
    had_full_feedback: bool = False
    """Whether a page on other code of theirs had shown graded inputs by then."""
    number: int = 0


class Outcome(NamedTuple):
    """What a judgement's points follow from, whatever each part is worth."""

    passed: list[str]
    contest: Score | None
    judged_at: float


class JudgementKey(NamedTuple):
    """Equal code in an equal test is judged once."""

    test: str
    program: str
    attempt: int


class JudgingTables:
    """The tables `judging_draws`, `hand_ins`, `programs` and `judgements`. A damaged judgement counts as none."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_draw(self, round_name: str, worlds: str, last_event: int, draw: Draw) -> int:
        """`worlds` identifies the rules that it was drawn under. Returns its number."""
        row = (round_name, worlds, last_event, str(draw.key), draw.archive)
        return self._database.write("INSERT INTO judging_draws VALUES (NULL, ?, ?, ?, ?, ?)", *row)

    def latest_draw(self, round_name: str, worlds: str, since_event: int) -> int | None:
        query = "SELECT max(number) FROM judging_draws WHERE round = ? AND worlds = ? AND last_event >= ?"
        return self._database.value(query, round_name, worlds, since_event)

    def draw(self, number: int) -> Draw:
        ((key, archive),) = self._database.rows("SELECT key, archive FROM judging_draws WHERE number = ?", number)
        return Draw(int(key), archive)

    def add_hand_in(self, hand_in: HandIn) -> int:
        row = (hand_in.entrant, hand_in.round_name, hand_in.program, json.dumps(hand_in._asdict()))
        return self._database.write("INSERT INTO hand_ins VALUES (NULL, ?, ?, ?, ?)", *row)

    def hand_ins(self, round_name: str) -> dict[int, HandIn]:
        """By number: all that were ever taken, in force or not."""
        rows = self._database.rows("SELECT number, details FROM hand_ins WHERE round = ?", round_name)
        return {number: HandIn(**json.loads(details))._replace(number=number) for number, details in rows}

    def add_program(self, digest: str, files: Mapping[str, bytes]) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        self._database.write("INSERT OR REPLACE INTO programs VALUES (?, ?)", digest, buffer.getvalue())

    def program(self, digest: str) -> dict[str, bytes]:
        try:
            packed = self._database.value("SELECT files FROM programs WHERE digest = ?", digest)
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except (CorruptStoreError, zipfile.BadZipFile, zlib.error, TypeError):
            raise DamagedRunError("its stored code cannot be read") from None

    def keep(self, key: JudgementKey, outcome: Outcome, result: str) -> None:
        """Does nothing if the program has been erased since it was read."""
        summary = json.dumps(outcome)
        statement = "INSERT OR REPLACE INTO judgements SELECT ?, digest, ?, ?, ?, ? FROM programs WHERE digest = ?"
        row = (key.test, key.attempt, summary, checksum(summary), zlib.compress(result.encode()), key.program)
        self._database.write(statement, *row)

    def outcome(self, key: JudgementKey) -> Outcome | None:
        try:
            for summary, kept_checksum in self._judgement("outcome, checksum", key):
                if kept_checksum == checksum(summary):
                    passed, contest, judged_at = json.loads(summary)
                    return Outcome(passed, contest and Score(*contest), judged_at)
        except CorruptStoreError:
            pass
        return None

    def result(self, key: JudgementKey) -> str:
        """The JSON of the whole judgement, with its feedback and actions."""
        try:
            ((packed,),) = self._judgement("result", key)
            return zlib.decompress(packed).decode()
        except (CorruptStoreError, zlib.error, ValueError, TypeError):
            raise DamagedRunError("its stored judgement cannot be read") from None

    def forget_sources(self, entrant: int) -> None:
        """Removes file names, which can hold an erased person's name, from all who share their submissions."""
        blank = """json_set(details, '$.source', '(erased)', '$.submitter', '', '$.notes', json('[]'), '$.problem',
            CASE WHEN program IS NULL THEN 'The submission could not be read.' END)"""
        submitter = "json_extract(details, '$.submitter')"
        shared = f"{submitter} IN (SELECT {submitter} FROM hand_ins WHERE entrant = ?)"
        self._database.write(f"UPDATE hand_ins SET details = {blank} WHERE {shared}", entrant)

    def delete_all(self, entrant: int) -> None:
        """Code that someone else has handed in too stays theirs."""
        self._database.write("DELETE FROM hand_ins WHERE entrant = ?", entrant)
        in_use = "SELECT program FROM hand_ins WHERE program IS NOT NULL"
        self._database.write(f"DELETE FROM programs WHERE digest NOT IN ({in_use})")
        self._database.write(f"DELETE FROM judgements WHERE program NOT IN ({in_use})")

    def _judgement(self, columns: str, key: JudgementKey) -> list[Any]:
        query = f"SELECT {columns} FROM judgements WHERE test = ? AND program = ? AND attempt = ?"
        return self._database.rows(query, *key)
