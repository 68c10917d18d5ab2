"""How agents score in a round, measured on worlds of their own: for `check`, and the board's reference lines."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from env_server.contest.folder.contest import Contest
from env_server.contest.runs.score import summarise
from env_server.contest.runs.sources import file_digest, source_of
from env_server.contest.state.rounds import Round
from env_server.contest.store.scores import Score
from env_server.evaluation.measure import Experiment, measure
from env_server.sandbox import Job, Sandbox
from env_server.simulation.scoring import Baselines, baselines, run_deviation

WORLDS = 128  # for a reference line
REFERENCE_BATCHES = 8  # at most, so that very large worlds get a line from fewer


class Measured(NamedTuple):
    """One agent in one round."""

    score: Score
    spread: float
    """The standard deviation of the agent's score from entrant to entrant."""
    requests: float
    """The round trips in one entrant's run."""


def measure_agent(
    contest: Contest,
    round_: Round,
    agent: str | Job,
    worlds: int,
    most_batches: int | None = None,
    sandbox: Sandbox | None = None,
) -> Measured:
    """Plays that many worlds, in batches that each keep to the limits of one run. All agents meet the same."""
    rules = round_.rules
    source = source_of(contest, round_)
    seeds = (contest.seed(round_.name, "reference", n) for n in count())
    entrants = math.ceil(max(worlds, 2) / rules.lanes)
    at_once = max(1, source.most_lanes // rules.lanes)
    marks = []
    returns = []
    requests = []
    for first in range(0, entrants, at_once)[:most_batches]:
        batch = min(at_once, entrants - first)
        chosen = source.choose(batch * rules.lanes, lambda: next(seeds))
        masked = source.masked(chosen, next(seeds))
        found = measure(Experiment(masked, agent, masked.world_count, rules.episodes, next(seeds), sandbox=sandbox))
        marks.append(baselines(masked))
        returns.append(found.returns)
        requests.append(found.steps.reshape(batch, -1).max(axis=1))
    all_marks = Baselines._make(map(np.concatenate, zip(*marks, strict=True)))
    all_returns = np.concatenate(returns)
    spread = run_deviation(np.maximum(all_marks.scores(all_returns.mean(axis=1)), 0), all_marks.family, rules.lanes)
    return Measured(summarise(all_marks, all_returns), spread, float(np.concatenate(requests).mean()))


def reference_lines(contest: Contest, round_: Round) -> dict[str, Score]:
    """Those that have been measured under the round's present rules."""
    known = contest.store.scores.references(reference_key(contest, round_))
    return {agent: known[agent] for agent in contest.settings.references if agent in known}


def measure_reference(contest: Contest, round_: Round, agent: str) -> None:
    key = reference_key(contest, round_)
    measured = measure_agent(contest, round_, agent, WORLDS, REFERENCE_BATCHES)
    contest.store.scores.keep_reference(key, agent, measured.score)


def reference_key(contest: Contest, round_: Round) -> str:
    """Rounds with the same key share their reference lines."""
    digest = round_.seal.file_digest if round_.seal else file_digest(contest.folder, round_.rules)
    return round_.rules.model_dump_json(exclude={"lanes", "practice", "judging"}) + digest
