"""What the counts say about the world as a whole, and how much hope that calls for."""

import math
from typing import NamedTuple

import numpy as np

from agent_client.agent import Task
from agent_client.agents.optimism.cap import cap
from agent_client.agents.optimism.rewards import median, reward_groups
from agent_client.model import Model
from mdp_core.mdp import row_entries
from mdp_core.support.arrays import Records

CUT_WEIGHT = 0.5  # how much being cut at max_steps counts as further discounting
HORIZON_PER_STATE = 2  # steps of planning, for each known state
HORIZON_GROWTH = 3.0  # further steps, for the square root of the steps taken
LONG_WALK = 110  # steps whose costs an unknown prize may repay, even where max_steps is less
CERTAINTY_DECAY = 20.0  # how fast random pairs show that the world is not certain
BONUS = 1.3  # standard errors, for a whole episode

# These are numbers of imagined tries with a new outcome. Those of the doubts reach the cap.
NOVELTY = 0.9  # in a world in which every pair is random
DOUBT = 0.17  # for any pair, in episodes of one step
RANDOM_DOUBT = 0.044  # more, in a world in which every pair is random
MOVE_DOUBT = 0.2  # more, for each standard deviation of the chance of an unseen move
BLOCKED_DOUBT = 2.0  # more, for a pair that has never changed the state, in a certain world


class Survey(NamedTuple):
    """The numbers that hold for every state until the next survey."""

    discount: float
    cap: float
    """The value of an untried action. No state is worth more."""
    bonus: float
    sharing: float
    """From 0 to 1, how far the shared moves are used. A world with no randomness has no slips to share."""
    novelty: float
    doubt: float
    move_doubt: float
    blocked_doubt: float
    groups: Records
    """What the rewards are like, for the outcomes that go on and for those that end."""


def survey(model: Model, task: Task, episodes: int) -> Survey:
    """Looks over the whole model, which must hold a step. `episodes` is how many have ended."""
    states, _, places = row_entries(model.rows.begin, model.rows.end)
    outcomes = model.outcomes[places]
    ends = outcomes["terminated"]
    groups, rewards = reward_groups(outcomes)

    discount = _discount(model, task, episodes, outcomes["count"][ends].sum())
    walk = min(len(model.numbers) ** 2, max(task.max_steps, LONG_WALK))  # a few states allow no long walk

    length, patience = _length_and_patience(model, task, episodes, discount)
    limited_patience = min(patience, 1)  # for the doubts that would otherwise never let it settle

    # Randomness is the share of the repeated pairs that have had several outcomes.
    repeated = np.count_nonzero(model.tries > 1) + 1
    varied = np.count_nonzero(model.rows.end - model.rows.begin > 1)
    certainty = math.exp(-CERTAINTY_DECAY * varied / repeated)
    randomness = (varied + 0.5) / repeated  # seeing none does not prove that there is none

    is_special = ends | (rewards != median(rewards))
    special_states = int(np.count_nonzero(np.bincount(model.rows.successor[places[is_special]])))
    return Survey(
        discount=discount,
        cap=cap(rewards, ends, states, discount, walk, groups["noise"]),
        # An episode adds up the hopes of all its steps, so the longer it is, the smaller each must be.
        bonus=BONUS * max(patience, 1) / math.sqrt(length + 1),
        sharing=1 - certainty,
        novelty=NOVELTY * randomness,
        doubt=DOUBT * (patience / length) ** 2 + RANDOM_DOUBT * randomness * limited_patience**2,
        move_doubt=MOVE_DOUBT * limited_patience**3,
        blocked_doubt=certainty * _blocked_doubt(patience, episodes, special_states),
        groups=groups,
    )


def _discount(model: Model, task: Task, episodes: int, terminations: float) -> float:
    """The task's, or less where episodes are cut or seldom end. It is always below 1, so values stay finite."""
    cut_rate = CUT_WEIGHT * (episodes - terminations) / model.steps  # a prize beyond the step limit is no prize
    # Hopes add up over the horizon and would drown the rewards, so it is no longer than experience supports.
    horizon = HORIZON_PER_STATE * len(model.numbers) + HORIZON_GROWTH * math.sqrt(model.steps)
    missing_end_rate = 1 / horizon - terminations / model.steps
    return float(min(task.discount, 1 - max(cut_rate, missing_end_rate, 0.02 / task.max_steps)))


def _length_and_patience(model: Model, task: Task, episodes: int, discount: float) -> tuple[float, float]:
    """The steps of an episode, and a measure of the episodes for each pair, in which a discovery can repay.

    An episode that outlasts the discount's horizon counts as several. Patience is 1 at about six episodes a pair.
    """
    whole_length = min(max((model.steps + 1) / (episodes + 1), 1), task.max_steps)
    length = min(whole_length, (1 + discount) / (1 - discount))
    budget = max(task.episodes, episodes + 1) * whole_length / length
    pairs = np.count_nonzero(model.tries) + task.action_count
    return length, math.log1p(budget / pairs) / 2


def _blocked_doubt(patience: float, episodes: int, special_states: int) -> float:
    """A wall may be a door that seldom opens. Trying every wall again is costly, so three things must all hold.

    A special state ends the episode or pays an unusual reward.
    """
    has_time = min(patience / 0.75, 1)
    has_waited = episodes / (episodes + 2)  # slips may yet show in the first episodes
    has_found_little = 1 / max(special_states, 1)  # which suggests that part of the world is missing
    return BLOCKED_DOUBT * (has_time * has_waited * has_found_little) ** 8
