"""Exact baselines for masked worlds: the optimal, blind and worst returns within the step limit, and regret."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from env_server.simulation.baseline_values import baseline_values
from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.simulator import Simulator, Trace
from mdp_core.mdp import Rows
from mdp_core.planners import finite_horizon
from mdp_core.planners.bellman import action_value
from mdp_core.protocol.steps import NO_ACTION
from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import kernel
from mdp_core.support.statistics import student_quantile

LEAST_HEADROOM = 0.02  # the share by which a world's optimum must beat blind play
REPLAYED_AT_ONCE = 1_000_000  # steps × lanes; the trace of each takes about 70 bytes
WIDEST_MARGIN = 50  # beyond which an interval is wider than the whole scale


class Baselines(NamedTuple):
    """Each world's expected discounted return from its start."""

    optimal: Floats
    blind: Floats
    """The best of playing at random and of repeating any one action."""
    family: Ints
    """As in `MaskedWorlds`."""

    def scores(self, returns: Floats) -> Floats:
        """0 for blind play and 100 for optimal play."""
        return 100 * (returns - self.blind) / (self.optimal - self.blind)

    def run_score(self, returns: Floats) -> tuple[float, float]:
        """A run's score and its 95% margin (NaN for one lane), from returns shaped lanes × episodes.

        Each lane scores the mean of its episodes, or 0 if that is negative. The run scores the mean of its lanes.
        """
        scores = np.maximum(self.scores(returns.mean(axis=1)), 0)
        lanes = len(scores)
        if lanes < 2:
            return float(scores.mean()), math.nan
        family = _family_numbers(np.broadcast_to(self.family, lanes))  # all lanes may share one world
        degrees = lanes - (int(family.max()) + 1)
        return float(scores.mean()), student_quantile(degrees) * run_deviation(scores, family, lanes)


def margin_to_show(margin: float | None) -> float | None:
    """None where it would say nothing, as on two or three lanes."""
    return margin if margin is not None and margin <= WIDEST_MARGIN else None


def run_deviation(scores: Floats, families: Sequence[str] | Ints, lanes: int) -> float:
    """The standard deviation of a run's score, from the scores and the families of any number of drawn worlds.

    Every run has the same share of each family, so their differences count only in the lanes that are left over.
    """
    family = _family_numbers(families)
    count = int(family.max()) + 1
    means = np.bincount(family, scores) / np.bincount(family)
    within = ((scores - means[family]) ** 2).sum() / (len(scores) - count)
    left_over = lanes % count
    between = left_over * (count - left_over) / (count - 1) * means.var() if left_over else 0
    return math.sqrt(lanes * within + between) / lanes


def _family_numbers(families: Sequence[str] | Ints) -> Ints:
    """From 0. Worlds that are too few to tell each family's own spread count as one family."""
    names, family = np.unique(families, return_inverse=True)
    return family if len(family) >= 2 * len(names) else np.zeros_like(family)


def baselines(masked: MaskedWorlds) -> Baselines:
    values = baseline_values(masked.mdp.rows, masked.mdp.discount, masked.max_steps, masked.first_state)
    optimal, *blind = (masked.at_start(column) for column in values.T)
    return Baselines(optimal, np.max(blind, axis=0), masked.family)


def worth_scoring(returns: Baselines) -> Ints:
    """The worlds whose optimum clearly beats blind play. In the others a score would be mostly luck."""
    size = np.maximum(np.abs(returns.optimal), np.abs(returns.blind))
    return np.flatnonzero(returns.optimal - returns.blind > LEAST_HEADROOM * size)


def forfeit(masked: MaskedWorlds, lanes: Records, episodes: int) -> Floats:
    """What is unplayed, by lane and episode, at the worst policy's expected return from where the lane stands."""
    worst = finite_horizon(masked.mdp, masked.max_steps, "worst", every_step=True)
    clock = lanes["clock"]
    rest_of_episode = masked.mdp.discount**clock * worst[masked.max_steps - clock, lanes["state"]]
    whole_episode = masked.at_start(worst[-1])[lanes["world"]]
    episodes_ahead = np.arange(episodes) - lanes["episode"][:, None]
    return np.select([episodes_ahead == 0, episodes_ahead > 0], [rest_of_episode[:, None], whole_episode[:, None]])


def replay_returns(
    simulator: Simulator, pages: Iterable[Ints], observe: Callable[[Trace], None] | None = None
) -> Floats:
    """Takes a new simulator through pages of actions, each shaped steps × lanes.

    Returns the discounted returns by lane and episode, with whatever is left unplayed forfeited.
    """
    masked = simulator.masked
    returns = np.zeros((len(simulator.lanes), simulator.episodes))
    for actions in _in_pieces(pages):
        trace = simulator.replay(actions)
        add_returns(returns, trace.before, trace.seen.rewards, masked.mdp.discount)
        if observe:
            observe(trace)
    if not simulator.finished:
        returns += forfeit(masked, simulator.lanes, simulator.episodes)
    return returns


def _in_pieces(pages: Iterable[Ints]) -> Iterator[Ints]:
    for actions in pages:
        yield from np.array_split(actions, actions.size // REPLAYED_AT_ONCE + 1)


class Regret:
    """A step at time t costs γᵗ (V* − Q*), both with the steps then left.

    Over an episode these sum, in expectation, to the optimal return less the agent's. Most of the luck
    cancels, and an optimal action costs exactly 0.
    """

    def __init__(self, masked: MaskedWorlds) -> None:
        self._mdp = masked.mdp
        self.optimal = finite_horizon(masked.mdp, masked.max_steps, every_step=True)

    def of(self, lanes: Records, actions: Ints) -> Floats:
        """The regret of each action, taken by the lane in the same place of `lanes`."""
        flat = _regrets(self._mdp.rows, self._mdp.discount, self.optimal, lanes.ravel(), actions.ravel())
        return flat.reshape(actions.shape)


@kernel
def _regrets(rows: Rows, discount: float, optimal: Floats, lanes: Records, actions: Ints) -> Floats:
    regrets = np.zeros(len(lanes))
    for k in range(len(lanes)):
        if actions[k] != NO_ACTION:
            state = lanes[k]["state"]
            clock = lanes[k]["clock"]
            steps_left = len(optimal) - 1 - clock
            q = action_value(rows, discount, optimal[steps_left - 1], state, actions[k])
            regrets[k] = discount**clock * (optimal[steps_left, state] - q)
    return regrets


@kernel
def add_returns(totals: Floats, before: Records, rewards: Floats, discount: float) -> None:
    """Adds γᵗ r to `totals`, by lane and episode. `before` and `rewards` are shaped steps × lanes."""
    for n in range(rewards.shape[0]):
        for k in range(rewards.shape[1]):
            if rewards[n, k] != 0:  # which also skips lanes that are past their last episode
                totals[k, before[n, k]["episode"]] += discount ** before[n, k]["clock"] * rewards[n, k]
