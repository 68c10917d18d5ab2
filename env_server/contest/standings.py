"""Where each entrant stands in a round. The board, the results and the grades all come from here."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from env_server.contest.folder import Contest
from env_server.contest.records import Summary, summary_of
from env_server.contest.schedule import Schedule
from env_server.contest.settings import PRACTICE

PRACTICE_RUNS = 3  # the latest ones, whose mean is shown
STUCK_AFTER = 120  # seconds without a step

Status = Literal["never connected", "not started", "playing", "stuck", "finished", "unfinished"]

_LATEST_RUNS = """
SELECT runs.*, steps, played, coalesce(at, opened) AS active FROM entrants
JOIN runs ON runs.number IN (
    SELECT number FROM runs WHERE entrant = entrants.number AND round = ? AND status != 'void'
    ORDER BY attempt DESC LIMIT ?)
LEFT JOIN steps ON run = runs.number AND sequence = (SELECT max(sequence) FROM steps WHERE run = runs.number)
ORDER BY attempt DESC
"""


@dataclass(frozen=True)
class Standing:
    entrant: int
    alias: str
    status: Status
    progress: float = 0.0
    """The share of the latest run's episodes that have been played."""
    steps: int = 0
    active: float | None = None
    summary: Summary | None = None
    """None until a run has ended."""


def standings(contest: Contest, name: str, now: float, frozen_at: float = math.inf) -> list[Standing]:
    """Runs that ended after `frozen_at` show no score."""
    store, counted = contest.store, PRACTICE_RUNS if name == PRACTICE else 1
    contest.settings.round(name)
    with store.reading():
        schedule, runs = Schedule(contest), defaultdict(list)
        for run in store.all(_LATEST_RUNS, name, counted + 1):
            runs[run["entrant"]].append(run)
        entrants = store.all(
            "SELECT *, EXISTS (SELECT 1 FROM runs WHERE entrant = entrants.number) AS seen FROM entrants"
        )

    def standing(entrant: sqlite3.Row) -> Standing:
        number, alias, mine = entrant["number"], entrant["alias"], runs[entrant["number"]]
        closed, closes = schedule.phase(name, now, number) == "closed", schedule.closes(name, number)
        if not mine:  # all is unplayed, which counts at the worst policy's return: no better than blind
            zero = Summary(0.0, None, []) if closed and name != PRACTICE and closes <= frozen_at else None
            return Standing(number, alias, "not started" if entrant["seen"] else "never connected", summary=zero)
        latest = mine[0]
        progress = (latest["played"] or 0) / (latest["lanes"] * latest["episodes"])
        ended = mine if progress == 1 or closed or latest["status"] == "left" else mine[1:]
        end_times = {latest["number"]: latest["active"] if progress == 1 else closes}
        found = ((run, summary_of(store, run)) for run in ended[:counted])
        shown = [s for run, s in found if s and min(end_times.get(run["number"], s.at), now) <= frozen_at]
        status: Status = "playing" if now - latest["active"] < STUCK_AFTER else "stuck"
        if ended is mine:
            status = "finished" if progress == 1 else "unfinished"
        return Standing(number, alias, status, progress, latest["steps"] or 0, latest["active"], _mean(shown))

    return [standing(entrant) for entrant in entrants]


def _mean(summaries: list[Summary]) -> Summary | None:
    """Of independent runs, the latest first. The curve is the latest's."""
    if len(summaries) < 2:
        return summaries[0] if summaries else None
    margins = [summary.margin for summary in summaries if summary.margin is not None]
    margin = math.hypot(*margins) / len(margins) if len(margins) == len(summaries) else None
    return summaries[0]._replace(score=fmean(summary.score for summary in summaries), margin=margin)


def results(contest: Contest, name: str, now: float) -> list[tuple[sqlite3.Row, Standing]]:
    """Each person with their entrant's standing, in the order of enrolment."""
    people = contest.store.all("SELECT * FROM people ORDER BY rowid")
    by_entrant = {standing.entrant: standing for standing in standings(contest, name, now)}
    return [(person, by_entrant[person["entrant"]]) for person in people if person["entrant"] in by_entrant]
