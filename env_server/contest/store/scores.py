"""Scores that have been worked out already: of runs, and of the reference agents."""

import json
from typing import NamedTuple

from env_server.contest.store.checked import checksum
from env_server.contest.store.database import CorruptStoreError, Database
from env_server.contest.store.runs import StoredRun


class Score(NamedTuple):
    """How well a run was played. It is stored as a list, so a new field goes last and has a default."""

    score: float
    margin: float | None
    """Half the width of the 95% interval over the run's worlds."""
    curve: list[float]
    """The score of each stretch of episodes, with no floor."""
    steps: int = 0
    played: int = 0
    """Episodes, over all lanes."""
    at: float = 0.0
    """The time of the last step."""


class ScoreTables:
    """The tables `scores` and `reference_scores`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_run(self, run: StoredRun, sequence: int | None = None) -> Score | None:
        """The run's score after that request, or by default the last one kept. A damaged score counts as none."""
        try:
            rows = self._database.rows("SELECT sequence, summary, checksum FROM scores WHERE run = ?", run.number)
            for kept_sequence, summary, kept_checksum in rows:
                if sequence in (None, kept_sequence) and kept_checksum == checksum(summary):
                    return Score(*json.loads(summary))
        except (CorruptStoreError, ValueError, TypeError):
            pass
        return None

    def keep(self, run: StoredRun, sequence: int, score: Score) -> None:
        """Does nothing if the run has been reduced to its score, or erased, since it was read."""
        summary = json.dumps(score)
        statement = "INSERT OR REPLACE INTO scores SELECT run, ?, ?, ? FROM run_worlds WHERE run = ?"
        self._database.write(statement, sequence, summary, checksum(summary), run.number)

    def references(self, rules: str) -> dict[str, Score]:
        """By agent."""
        rows = self._database.rows("SELECT agent, summary FROM reference_scores WHERE rules = ?", rules)
        return {agent: Score(*json.loads(summary)) for agent, summary in rows}

    def keep_reference(self, rules: str, agent: str, score: Score) -> None:
        row = (rules, agent, json.dumps(score))
        self._database.write("INSERT OR REPLACE INTO reference_scores VALUES (?, ?, ?)", *row)
