"""Where each entrant stands in a round, by what they played. The board, the results and the grades start here."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Literal, NamedTuple

from env_server.contest.results.submitted import JudgedStatus, Submitted, read_submitted
from env_server.contest.runs.score import score_of
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.people import Entrant
from env_server.contest.store.runs import DamagedRunError, StoredRun
from env_server.contest.store.scores import Score
from env_server.contest.store.steps import StoredStep
from env_server.contest.store.store import Store

PRACTICE_RUNS = 3  # the latest ones, whose mean is shown
STUCK_AFTER = 120  # seconds without a step

Status = Literal["never connected", "not started", "playing", "stuck", "finished", "unfinished", "damaged"]


@dataclass(frozen=True)
class Standing:
    """One entrant in one round."""

    entrant: Entrant
    status: Status | JudgedStatus
    run: StoredRun | None = None
    progress: float = 0.0
    """The share of that run's episodes that have been played."""
    steps: int = 0
    last_active: float | None = None
    score: Score | None = None
    """None until a run has ended. In a judged round, it is that of the part `contest`."""
    damage: str = ""
    submitted: Submitted | None = None
    """None in a live round."""
    was_set_aside: bool = False
    """Whether an entrant without a run has had one."""

    @property
    def has_entered(self) -> bool:
        """Whether there is a run or a submission, even if it has no score."""
        return bool(self.run or self.damage or (self.submitted and self.submitted.hand_in))

    @property
    def has_played(self) -> bool:
        """Whether `score` is that of a run, and not the zero of someone who has none."""
        return self.score is not None and bool(self.run or self.submitted)

    @property
    def earned(self) -> float | None:
        """What counts for the grade: the run's score, or in a judged round the sum of the parts' points."""
        if self.submitted and self.submitted.parts is not None:
            return self.submitted.score
        return self.score.score if self.score else None


class EndedRun(NamedTuple):
    """A run that counts towards a standing, and its last step."""

    run: StoredRun
    last: StoredStep


class Unscored(NamedTuple):
    """A standing as it was read, and the runs whose mean score it gets."""

    standing: Standing
    ended: list[EndedRun]


def read_standings(
    store: Store, state: State, round_: Round, public: bool = False, with_dropped: bool = False
) -> list[Unscored]:
    """Call it in the transaction that read `state`, so that a freeze and the runs are seen at the same moment.

    The `public` standings leave out the runs that ended after a freeze, and the judged scores that are still secret.
    """
    ended_by = round_.frozen_at if public else math.inf
    members = state.enrolled.members(round_.name, with_dropped)
    entrants = [state.enrolled.entrants[number] for number in members]
    if round_.judged:
        submitted = read_submitted(store, round_, round_.judged, members)
        if public:
            submitted = {number: _if_public(round_, each, state.now) for number, each in submitted.items()}
        return [Unscored(_judged_standing(entrant, submitted[entrant.number], ended_by), []) for entrant in entrants]
    is_graded = not (public or round_.rules.practice)
    misfiled = store.runs.misfiled(round_.name, [entrant.number for entrant in entrants]) if is_graded else set()
    return [
        Unscored(Standing(entrant, "damaged", damage="the store's list of runs is not as it was written"), [])
        if entrant.number in misfiled
        else _read_standing(store, round_, entrant, state.now, ended_by)
        for entrant in entrants
    ]


def scored(store: Store, unscored: Unscored) -> Standing:
    """Replays any run that has no stored score. This can be slow, and is done outside the transaction."""
    standing, ended = unscored
    try:
        scores = [score for run, last in ended if (score := score_of(store, run, last))]
    except DamagedRunError as error:
        return replace(standing, status="damaged", damage=str(error))
    return replace(standing, score=_mean(scores)) if scores else standing


def ended_at(run: StoredRun, last: StoredStep, round_: Round, now: float) -> float:
    """When the run was finished, replaced or cut off by its deadline. Infinite while it can go on."""
    if last.played == run.total_episodes:
        return last.at
    is_closed = round_.phase(now, run.entrant) == "closed"
    cut_off = min(round_.deadline(run.entrant) if is_closed else math.inf, run.replaced or math.inf)
    return max(cut_off, last.at)


def _if_public(round_: Round, submitted: Submitted, now: float) -> Submitted:
    """An agent can tell about the secret worlds through its score, and everyone meets the same worlds.

    So scores wait for the last deadline. In a round without one, only an entrant's first code is shown.
    """
    if round_.last_deadline < math.inf:
        is_public = round_.last_deadline <= now
    else:
        is_public = not (submitted.hand_in and submitted.hand_in.replaces)
    return submitted if is_public else Submitted("not judged")


def _judged_standing(entrant: Entrant, submitted: Submitted, ended_by: float) -> Standing:
    hand_in = submitted.hand_in
    outcome = submitted.outcome
    if not (hand_in and outcome):
        return Standing(entrant, submitted.status, submitted=submitted)
    if max(hand_in.taken_at, outcome.judged_at) > ended_by:
        return Standing(entrant, "not judged")
    steps = outcome.contest.steps if outcome.contest else 0
    return Standing(entrant, "judged", progress=1.0, steps=steps, score=outcome.contest, submitted=submitted)


def _read_standing(store: Store, round_: Round, entrant: Entrant, now: float, ended_by: float) -> Unscored:
    run = round_.current_run(store, entrant.number)
    if run is None:
        return Unscored(_without_a_run(store, round_, entrant, now, ended_by), [])
    try:
        last = _last_step(store, run)
        if round_.rules.practice:  # one more, since the latest may still be under way
            runs = round_.standing_runs(store, entrant.number, PRACTICE_RUNS + 1, opened_by=ended_by)
            candidates = [EndedRun(other, _last_step(store, other)) for other in runs]
        else:
            candidates = [EndedRun(run, last)]
    except DamagedRunError as error:
        return Unscored(Standing(entrant, "damaged", run, damage=str(error)), [])
    times = [ended_at(*candidate, round_, now) for candidate in candidates]
    ended = (candidate for candidate, at in zip(candidates, times, strict=True) if at < math.inf and at <= ended_by)
    progress = last.played / run.total_episodes
    standing = Standing(entrant, _status(run, last, round_, now), run, progress, last.steps, last.at)
    return Unscored(standing, list(islice(ended, PRACTICE_RUNS)))


def _without_a_run(store: Store, round_: Round, entrant: Entrant, now: float, ended_by: float) -> Standing:
    """Once a scored round has closed, all of it is unplayed, which scores 0."""
    is_over = round_.phase(now, entrant.number) == "closed" and round_.deadline(entrant.number) <= ended_by
    zero = Score(0.0, None, []) if is_over and not round_.rules.practice else None
    status: Status = "not started" if store.runs.has_any(entrant.number) else "never connected"
    was_set_aside = bool(store.runs.latest(entrant.number, round_.name, most=1))
    return Standing(entrant, status, score=zero, was_set_aside=was_set_aside)


def _last_step(store: Store, run: StoredRun) -> StoredStep:
    """Of a replaced run, only the totals in its score remain."""
    if run.replaced and (score := store.scores.of_run(run)):
        return StoredStep(run.number, 0, b"", score.steps, score.played, score.at)
    return store.steps.last(run)


def _status(run: StoredRun, last: StoredStep, round_: Round, now: float) -> Status:
    if last.played == run.total_episodes:
        return "finished"
    if ended_at(run, last, round_, now) < math.inf:
        return "unfinished"
    return "playing" if now - last.at < STUCK_AFTER else "stuck"


def _mean(scores: list[Score]) -> Score:
    """Of independent runs, the latest first. The curve is the latest's."""
    if len(scores) == 1:
        return scores[0]
    margins = [score.margin for score in scores if score.margin is not None]
    margin = math.hypot(*margins) / len(margins) if len(margins) == len(scores) else None
    return scores[0]._replace(score=fmean(score.score for score in scores), margin=margin)
