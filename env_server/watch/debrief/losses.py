"""The points that a run lost, in parts that add up to 100 less its score."""

from typing import NamedTuple

import numpy as np

from env_server.simulation.scoring import Baselines, forfeit
from env_server.simulation.simulator import Simulator
from env_server.watch.debrief.tally import FEW_TRIES, Cause, Tally
from mdp_core.support.arrays import Floats

WORDS = {
    Cause.FIRST_TRIES: (
        "First tries",
        f"Each action's first {FEW_TRIES} tries in a state. Every learner pays something to find out what actions do. "
        "To pay less, stop exploring places that already look hopeless.",
    ),
    Cause.STRAYING: (
        "Exploring what it already knew",
        "Your agent left its usual action for a worse one that it had tried before. "
        "Explore less as the counts grow, and aim at what is still uncertain.",
    ),
    Cause.UNTRIED: (
        "Hardly trying the best action",
        f"Your agent kept to a worse action where it had tried the best one fewer than {FEW_TRIES} times. "
        "Explore more, or treat untried actions as promising.",
    ),
    Cause.MISJUDGED: (
        "Keeping to a worse action",
        "Your agent had tried the best action, but preferred another. Its values were wrong or out of date, "
        "or it never found the reward that lies further on.",
    ),
}
UNPLAYED = ("Episodes not played", "What is not played counts as the worst possible play. Finish the run.")
LUCK = ("Luck", "How the random outcomes fell, against what your actions earn on average.")
FLOOR = ("No world scores below 0", "Losses beyond 100 points in one world are not counted.")


class Loss(NamedTuple):
    """Points of the run's score. They are negative for a gain."""

    name: str
    explanation: str
    points: float


class Losses(NamedTuple):
    """`causes` are what the agent did, the costliest first. `corrections` are luck, and the floor of 0."""

    causes: list[Loss]
    corrections: list[Loss]
    main_cause_by_lane: list[str]

    def rounded(self, score: float) -> "Losses":
        """To tenths of a point that still add up to 100 less the rounded score, by the largest remainders."""
        losses = self.causes + self.corrections
        exact = np.array([10 * loss.points for loss in losses])
        tenths = np.floor(exact)
        lacking = round(10 * (100 - round(score, 1)) - tenths.sum())
        tenths[np.argsort(tenths - exact, kind="stable")[:lacking]] += 1
        shown = [loss._replace(points=points / 10) for loss, points in zip(losses, tenths.tolist(), strict=True)]
        return self._replace(causes=shown[: len(self.causes)], corrections=shown[len(self.causes) :])


def losses_of(simulator: Simulator, tally: Tally, marks: Baselines, returns: Floats) -> Losses:
    """`marks` has an entry for each lane, and `simulator` stands where the run ended."""
    points_per_return = 100 / (marks.optimal - marks.blind) / simulator.episodes
    by_lane = np.column_stack([tally.by_cause, _unplayed(simulator, tally, marks)]) * points_per_return[:, None]
    scores = marks.scores(returns.mean(axis=1))
    words = [*(WORDS[cause] for cause in Cause), UNPLAYED]
    causes = [Loss(*text, float(points)) for text, points in zip(words, by_lane.mean(axis=0), strict=True)]
    luck = Loss(*LUCK, float(np.mean(100 - scores - by_lane.sum(axis=1))))
    floor = Loss(*FLOOR, float(np.minimum(scores, 0).mean()))
    main_causes = [words[points.argmax()][0] if points.any() else "" for points in by_lane]
    return Losses(sorted(causes, key=lambda loss: -loss.points), [luck, floor], main_causes)


def _unplayed(simulator: Simulator, tally: Tally, marks: Baselines) -> Floats:
    """For each lane, what the best play would have earned from where it stands, less what it was given."""
    lanes = simulator.lanes
    if simulator.finished:
        return np.zeros(len(lanes))
    masked = simulator.masked
    clock = lanes["clock"]
    episodes_left = simulator.episodes - lanes["episode"]
    rest_of_episode = masked.mdp.discount**clock * tally.regret.optimal[masked.max_steps - clock, lanes["state"]]
    best = np.where(episodes_left > 0, rest_of_episode + (episodes_left - 1) * marks.optimal, 0)
    return best - forfeit(masked, lanes, simulator.episodes).sum(axis=1)
