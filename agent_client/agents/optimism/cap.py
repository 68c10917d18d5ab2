"""The cap: what an untried action is worth. It is a multiple of the rewards seen, so their scale changes no choice."""

import math

from agent_client.agents.optimism.rewards import SIGNIFICANT
from mdp_core.support.arrays import Bools, Floats, Ints

MARGIN = 0.8  # room for a better prize, as a multiple of the best seen
UNKNOWN_PRIZE = 200.0  # how many times larger a prize may be than the small rewards that are found without a search


def cap(rewards: Floats, ends: Bools, states: Ints, discount: float, walk: int, noises: Floats) -> float:
    """The best return that the rewards seen allow, plus room for a better prize and for `walk` steps towards it.

    The first three have an entry for each outcome, and `noises` has one for each group of `rewards.py`.
    """
    best_return = rewards[~ends].max(initial=0) / (1 - discount) + rewards[ends].max(initial=0)
    room = _room(rewards - _offset(rewards, ends, noises), ends, states, discount, walk, noises)
    return float(best_return + room) or 1.0  # with no reward yet, any cap will do


def _offset(rewards: Floats, ends: Bools, noises: Floats) -> float:
    """What every outcome pays anyway, which says nothing about the size of a prize."""
    lowest = rewards.min() - 2 * math.sqrt(noises.max())
    if lowest == rewards.max():  # with no difference to go by, the size of the reward is the only hint
        return 0.0
    return float(lowest if ends.all() else max(lowest, 0))  # a prize must repay the costs of the steps to it


def _room(rewards: Floats, ends: Bools, states: Ints, discount: float, walk: int, noises: Floats) -> float:
    steps = rewards[~ends]
    best_gain = steps.max(initial=0)
    best_end = rewards[ends].max() if ends.any() else 0.0
    best_reward = max(best_gain, best_end)
    least_cost = -steps[steps < 0].max() if (steps < 0).any() else 0.0

    room = MARGIN * max(best_gain, abs(best_end)) + walk * least_cost
    if best_reward == 0:  # no prize is known, so only the costs and the noise hint at the size of one
        room += UNKNOWN_PRIZE * max(least_cost, math.sqrt(noises.max()))
    elif best_gain > 0:
        is_gain = (steps > SIGNIFICANT * math.sqrt(noises[0])) | (steps == best_gain)
        room += _unknown_gain(steps[is_gain], states[~ends][is_gain], best_reward) / (1 - discount)
    return float(room)


def _unknown_gain(gains: Floats, states: Ints, best_reward: float) -> float:
    """A small gain at the start may distract from a far larger one. Less so if it took a search or is not alone."""
    least_gain = gains.min()
    states_searched = 1 + int(states.min())  # states are numbered as they appear
    return float(UNKNOWN_PRIZE * least_gain * (least_gain / best_reward / states_searched) ** 3 / len(gains))
