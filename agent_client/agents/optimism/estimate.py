"""One pair's hopeful estimate, in three stages: its real tries, the tries that the moves predict, and hope.

`pair` and `row` are its entries in `HopefulModel.pairs` and `HopefulModel.outcomes`, and n is n(s,a).
"""

import math
from typing import Any, NamedTuple

from agent_client.agents.optimism.belief import SETS, SHARED_TRIES, UNSEEN, Belief
from agent_client.agents.optimism.rewards import denoised
from agent_client.agents.optimism.survey import Survey
from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import kernel

MOVE_HOPE = 0.08  # the share of an unseen move that is taken to reach the cap
STAYS_SHUT = 0.92  # the chance that a door acts like a wall at one try


class Unseen(NamedTuple):
    """What the shared moves say about the outcomes that a state has not yet had."""

    coverage: float
    """The probability that the moves account for all of them."""
    chance: float
    """That a try of this action has one."""
    deviation: float
    """The standard deviation of that chance."""


@kernel
def count_real_tries(pair: Any, row: Records, counted: Records, successors: Ints, n: float, survey: Survey) -> None:
    """p(s′|s,a) = n(s,a,s′) / n(s,a), as in plain ADP."""
    pair["reward"] = 0.0
    pair["ending"] = 0.0
    pair["reward_error"] = 0.0
    pair["chance_error"] = 1 / n
    for i in range(len(counted)):
        count = counted[i]["count"]
        probability = count / n
        group = survey.groups[int(counted[i]["terminated"])]
        reward, error = denoised(counted[i]["reward"], count, counted[i]["squared_deviations"], group)
        _write(row[i], probability, reward, successors[i], counted[i]["terminated"])
        pair["reward"] += probability * reward
        pair["ending"] += probability * counted[i]["terminated"]
        pair["reward_error"] += probability * probability * error


@kernel
def mix_in_moves(
    pair: Any, row: Records, a: int, first: int, own: int, n: float, belief: Belief, set_chances: Floats, survey: Survey
) -> Unseen:
    """Adds the tries that the shared moves predict.

    The row begins with the `own` outcomes that this action has had, whose counts the model holds from `first` on.
    """
    if len(belief.outcomes) == 0:
        return Unseen(0.0, 0.0, 0.0)
    coverage = survey.sharing * belief.typical
    weight = coverage * SHARED_TRIES / (SHARED_TRIES + n)
    unseen, unseen_variance = _predicted(belief.posterior, set_chances, a, UNSEEN)
    ambiguity = unseen_variance
    spread = unseen * (1 - unseen)
    extra_reward = 0.0  # what this action pays beyond what the same outcomes pay on average
    free = own
    for k in range(len(belief.outcomes)):
        seen = belief.outcomes[k]
        chance, variance = _predicted(belief.posterior, set_chances, a, k)
        ambiguity += variance
        spread += chance * (1 - chance)
        group = survey.groups[int(seen["terminated"])]
        reward, _ = denoised(seen["reward"], seen["count"], (seen["count"] - 1) * group["noise"], group)
        if belief.places[a, k] >= 0:
            outcome = row[belief.places[a, k] - first]
            extra_reward += outcome["probability"] * (outcome["reward"] - reward)
            outcome["probability"] += weight * (chance - outcome["probability"])
        else:
            _write(row[free], weight * chance, reward, seen["successor"], seen["terminated"])
            free += 1
    for i in range(len(row)):
        row[i]["probability"] /= 1 - weight * unseen  # given that the outcome is a known one
        row[i]["reward"] += extra_reward * (i >= own)
    pair["chance_error"] = (1 - weight) / n + weight * weight * ambiguity / (spread + 1e-9)
    return Unseen(coverage, weight * unseen, weight * math.sqrt(unseen_variance))


@kernel
def _predicted(posterior: Floats, set_chances: Floats, a: int, k: int) -> tuple[float, float]:
    """The mean and the variance, over the assignments, of the chance that action a has outcome k."""
    mean = 0.0
    square = 0.0
    for moves in range(SETS):
        mean += posterior[k, moves] * set_chances[a, moves]
        square += posterior[k, moves] * set_chances[a, moves] * set_chances[a, moves]
    return mean, max(square - mean * mean, 0.0)


@kernel
def add_hope(pair: Any, n: float, unseen: Unseen, is_blocked: bool, survey: Survey) -> None:
    """Adds imagined tries with a new outcome. Some reach the cap, and the others an average state."""
    doubt = survey.doubt / n + survey.move_doubt * n * unseen.deviation
    if is_blocked:
        doubt += survey.blocked_doubt * STAYS_SHUT**n
    novelty = survey.novelty * (1 - unseen.coverage)
    total = n + novelty + doubt
    pair["to_cap"] = (n * unseen.chance * MOVE_HOPE + doubt) / total
    pair["to_average"] = (n * unseen.chance * (1 - MOVE_HOPE) + novelty) / total


@kernel
def _write(outcome: Any, probability: float, reward: float, successor: int, terminated: bool) -> None:
    outcome["probability"] = probability
    outcome["reward"] = reward
    outcome["successor"] = successor
    outcome["terminated"] = terminated
