"""Telling rewards from noise. Most outcomes pay one *usual* reward, such as the cost of a step, and a few stand out.

Outcomes that end an episode form a group of their own, since a last reward is often unlike the others.
"""

from typing import Any

import numpy as np

from mdp_core.support.arrays import Bools, Floats, Records
from mdp_core.support.jit import kernel

SIGNIFICANT = 4.0  # standard errors, beyond which a difference is more than noise
DOUBTFUL = 3.0  # standard errors, beyond which a mean reward begins to keep its own value
EXACT_REPEATS = 8  # equal rewards in a row, which even a noise of two values seldom gives
MEDIAN_SQUARE = 0.455  # of a standard normal variable
PRIOR_TRIES = 2  # what the group's noise is worth for judging one outcome's

GROUP = np.dtype(
    [
        ("noise", "f8"),  # the variance of one reward about its outcome's mean
        ("usual", "f8"),  # the mean reward of the outcomes that do not stand out
        ("spread", "f8"),  # the variance of their true mean rewards
    ]
)


def reward_groups(outcomes: Records) -> tuple[Records, Floats]:
    """The GROUP of the outcomes that go on and that of those that end, and each outcome's reward free of noise."""
    groups = np.zeros(2, GROUP)
    rewards = outcomes["reward"].copy()
    for terminated in (False, True):
        is_member = outcomes["terminated"] == terminated
        if outcomes["squared_deviations"][is_member].any():
            members = outcomes[is_member]
            groups[int(terminated)] = _describe(members)
            rewards[is_member] = _clear_rewards(members, groups[int(terminated)])
    return groups, rewards


def _describe(outcomes: Records) -> tuple[float, float, float]:
    """The fields of GROUP. Medians are used, so that a prize does not count as spread."""
    rewards = outcomes["reward"]
    counts = outcomes["count"]
    repeated = counts > 1
    noise = np.mean(outcomes["squared_deviations"][repeated] / (counts[repeated] - 1))
    is_near = ~_is_significant(rewards - median(rewards), counts, noise)
    usual = rewards[is_near] @ counts[is_near] / counts[is_near].sum()
    spread = max(median((rewards - usual) ** 2 / MEDIAN_SQUARE - noise / counts), 0.0)
    return noise, usual, spread + 2 * noise / len(outcomes)  # a few outcomes cannot show that there is no spread


def _clear_rewards(outcomes: Records, group: Any) -> Floats:
    """A reward that does not stand out counts as the usual one, and one that noise can explain counts as 0."""
    counts = outcomes["count"]
    stands_out = _is_significant(outcomes["reward"] - group["usual"], counts, group["noise"])
    rewards = np.where(stands_out, outcomes["reward"], group["usual"])
    evidence = np.where(stands_out, counts, counts[~stands_out].sum())
    rewards[~_is_significant(rewards, evidence, group["noise"])] = 0
    is_exact = (counts >= EXACT_REPEATS) & (outcomes["squared_deviations"] == 0)  # however noisy the others are
    return np.where(is_exact, outcomes["reward"], rewards)


def _is_significant(differences: Floats, counts: Floats, noise: float) -> Bools:
    return differences * differences * counts > SIGNIFICANT**2 * noise


def median(numbers: Floats) -> float:
    """The lower median, which is always among the numbers."""
    middle = (len(numbers) - 1) // 2
    return float(np.partition(numbers, middle)[middle])


@kernel
def denoised(reward: float, count: float, squared_deviations: float, group: Any) -> tuple[float, float]:
    """A mean reward, drawn towards the usual one as far as noise explains the difference, and its variance."""
    if group["noise"] == 0:
        return reward, 0.0
    noise = (squared_deviations + PRIOR_TRIES * group["noise"]) / (count - 1 + PRIOR_TRIES)
    error = noise / count
    difference = reward - group["usual"]
    spread = max(group["spread"], difference * difference - DOUBTFUL**2 * error)
    trust = spread / (spread + error)
    return group["usual"] + trust * difference, trust * error
