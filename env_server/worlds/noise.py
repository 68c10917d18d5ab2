"""Scaled rewards, noisy rewards and noisy actions. Each gives another finite MDP, which can be solved exactly."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from env_server.worlds.world import Map, World, check_outcomes
from mdp_core.errors import UserError
from mdp_core.mdp import INDEX, MAX_REWARD, MDP, row_bounds, row_entries
from mdp_core.support.arrays import Ints

NOISE_VALUES = 8
_QUANTILES = np.array([NormalDist().inv_cdf((k + 0.5) / NOISE_VALUES) for k in range(NOISE_VALUES)])
STANDARD_NOISE = _QUANTILES / _QUANTILES.std()
"""Equally likely values from the normal curve, with mean 0 and standard deviation 1."""


def with_reward_scale(world: World, scale: float) -> World:
    _check_reward(world, float(np.abs(world.mdp.reward).max()) * scale)
    mdp = replace(world.mdp, reward=scale * world.mdp.reward)
    return world.altered(mdp=mdp, map=world.map and _rescaled_map(world.map, world.mdp, scale))


def with_reward_noise(world: World, deviation: float, max_outcomes: int) -> World:
    """Splits each outcome into one for each value of the noise. No expected reward changes."""
    mdp = world.mdp
    check_outcomes(f"{world.name} with reward noise", NOISE_VALUES * len(mdp.successor), max_outcomes)
    _check_reward(world, float(np.abs(mdp.reward).max()) + deviation * STANDARD_NOISE.max())
    noisy = MDP(
        begin=mdp.begin * INDEX(NOISE_VALUES),
        end=mdp.end * INDEX(NOISE_VALUES),
        successor=mdp.successor.repeat(NOISE_VALUES),
        probability=mdp.probability.repeat(NOISE_VALUES) / NOISE_VALUES,
        reward=np.add.outer(mdp.reward, deviation * STANDARD_NOISE).ravel(),
        terminated=mdp.terminated.repeat(NOISE_VALUES),
        discount=mdp.discount,
    )
    return replace(world, mdp=noisy)


def with_action_noise(world: World, chance: float, max_outcomes: int) -> World:
    """With that chance, any one of the state's actions is carried out in place of the chosen one.

    Each action can then lead to all that any action of its state could, so it gets a row with all of that.
    """
    mdp = world.mdp
    state, action, place = row_entries(mdp.begin, mdp.end)
    examples, distinct = _distinct_outcomes(mdp, state, place)
    distinct_count = np.bincount(state[examples], minlength=mdp.state_count)
    first_distinct = np.cumsum(distinct_count) - distinct_count
    sizes = distinct_count[:, None] * mdp.offered
    check_outcomes(f"{world.name} with action noise", int(sizes.sum()), max_outcomes)

    begin, end = row_bounds(sizes)
    new_state, _, new_place = row_entries(begin, end)
    row_start = begin.ravel().repeat(sizes.ravel())
    new_distinct = first_distinct[new_state] + new_place - row_start
    old_probability = mdp.probability[place]
    if_random = np.bincount(distinct, old_probability / mdp.offered.sum(axis=1)[state])[new_distinct]
    moved_to = begin[state, action] + distinct - first_distinct[state]
    if_chosen = np.bincount(moved_to, old_probability, len(new_place))
    probability = (1 - chance) * if_chosen + chance * if_random
    old = place[examples][new_distinct]
    noisy = MDP(begin, end, mdp.successor[old], probability, mdp.reward[old], mdp.terminated[old], mdp.discount)
    return replace(world, mdp=noisy)


def _distinct_outcomes(mdp: MDP, state: Ints, place: Ints) -> tuple[Ints, Ints]:
    """Groups the entries that differ only in their action. Returns an entry of each group, and each entry's group."""
    columns = (mdp.terminated[place], mdp.reward[place], mdp.successor[place], state)
    order = np.lexsort(columns)
    differs = np.any([column[order][1:] != column[order][:-1] for column in columns], axis=0)
    opens_group = np.concatenate([[True], differs])
    group = np.empty(len(order), np.int64)
    group[order] = np.cumsum(opens_group) - 1
    return order[opens_group], group


def _rescaled_map(picture: Map, mdp: MDP, scale: float) -> Map:
    """A cell that is drawn as the amount it pays, such as +1, shows the new amount."""
    symbols = list(picture.symbols)
    entered = picture.cells.ravel()[mdp.successor[mdp.terminated]]
    reward_by_symbol = dict(zip(entered.tolist(), mdp.reward[mdp.terminated].tolist(), strict=True))
    for place, reward in reward_by_symbol.items():
        if symbols[place].lstrip("+") == f"{reward:g}":
            symbols[place] = np.format_float_positional(scale * reward, 3, fractional=False, trim="-", sign=True)
    return Map(symbols, picture.cells)


def _check_reward(world: World, largest: float) -> None:
    if largest > MAX_REWARD:
        raise UserError(f"{world.name} would pay over {MAX_REWARD:g}. Use a smaller reward scale or less noise.")
