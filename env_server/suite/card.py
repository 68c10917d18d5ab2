"""Plays the suite, and turns each agent's regret into a score for each skill."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from env_server.evaluation.compare import JobResult, Progress, measure_all
from env_server.evaluation.repeats import Repeats
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import Baselines, baselines
from env_server.suite import skills
from env_server.suite.kept_results import KeptResults
from mdp_core.formats.notes import tell
from mdp_core.support.arrays import Floats
from mdp_core.support.statistics import in_blocks

CURVE_POINTS = 25


class SkillScore(NamedTuple):
    """How one agent did at one skill."""

    score: float
    margin: float
    episodes: Floats
    curve: Floats
    """The mean score around each of `episodes`."""


class Card(NamedTuple):
    """`scores[agent][skill]` is None where the agent failed, and `results` then has the error."""

    version: str
    seed: int
    scores: dict[str, dict[str, SkillScore | None]]
    results: list[JobResult]

    def overall(self, agent: str) -> float | None:
        """The mean over the skills, unless the agent failed at one."""
        found = [each.score for each in self.scores[agent].values() if each]
        return float(np.mean(found)) if len(found) == len(self.scores[agent]) else None

    def summary(self) -> dict[str, Any]:
        return {
            "suite": self.version,
            "skills": self._by_agent_and_skill("score"),
            "margins": self._by_agent_and_skill("margin"),
            "overall": {agent: self.overall(agent) for agent in self.scores},
            "results": [result.summary() for result in self.results],
        }

    def _by_agent_and_skill(self, figure: str) -> dict[str, dict[str, float | None]]:
        return {
            agent: {skill: each and getattr(each, figure) for skill, each in by_skill.items()}
            for agent, by_skill in self.scores.items()
        }


def play_suite(
    agents: Sequence[str], seed: int, timeout: float, pool: Executor, progress: Progress, built_in: Sequence[str] = ()
) -> Card:
    """The worlds are always the same. `seed` draws their labels, the luck and the agents' own random numbers.

    The agents in `built_in` come last on the card, and play only if their results were not kept from an earlier time.
    """
    runs = {skill.name: Repeats(skill.worlds(), skill.episodes) for skill in skills.SKILLS}
    version = str(skills.VERSION)
    if (found := skills.fingerprint(runs.values())) != skills.FINGERPRINT:
        tell(
            f"These are not the worlds of suite {version}, as can happen when NumPy changes its random numbers. "
            "Compare the scores only with those of this installation."
        )
        version += f"+{found}"
    kept = KeptResults(seed, found)
    by_agent = {agent: kept.load(agent) if agent in built_in else [] for agent in (*agents, *built_in)}
    to_play = [agent for agent, own in by_agent.items() if not own]
    for result in measure_all(runs, to_play, seed, timeout, pool, progress):
        by_agent[result.agent].append(result)
    for agent in set(built_in).intersection(to_play):
        kept.save(agent, by_agent[agent])
    results = [result for at_skill in zip(*by_agent.values(), strict=True) for result in at_skill]
    marks = {name: baselines(mask_worlds(run.worlds, 0)) for name, run in runs.items()}
    scores: dict[str, dict[str, SkillScore | None]] = {agent: {} for agent in by_agent}
    for skill, agent, measurement, _ in results:
        scores[agent][skill] = measurement and skill_score(marks[skill], measurement.regret)
    return Card(version, seed, scores, results)


def skill_score(marks: Baselines, regret: Floats) -> SkillScore:
    """A contest's score, but with the optimum less the regret for each return: the same mean, with far less luck."""
    returns = marks.optimal[:, None] - regret
    score, margin = marks.run_score(returns)
    episodes, curve = in_blocks(marks.scores(returns.T).mean(axis=1), CURVE_POINTS)
    return SkillScore(min(score, 100.0), margin, episodes, curve.clip(0, 100))
