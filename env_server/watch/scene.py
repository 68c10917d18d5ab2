"""The truth about a world as a page holds it: its picture, its transitions and its solution."""

import math
from typing import Any, NamedTuple

import numpy as np

from env_server.evaluation.solving import true_solution
from env_server.evaluation.state_kinds import Kind, state_kinds
from env_server.watch.layout import graph_layout
from env_server.watch.page import Data
from env_server.worlds import World
from mdp_core.errors import PlanningError, UserError
from mdp_core.mdp import MDP, row_entries
from mdp_core.planners import finite_horizon
from mdp_core.planners.bellman import action_values
from mdp_core.support.arrays import Floats, Ints

MAX_STATES = 10_000
MAX_OUTCOMES = 200_000
DIGITS = 4  # of the largest value
PROBABILITY_DECIMALS = 3


class Truth(NamedTuple):
    """The optimal Q(s,a), and the values from which it is backed up."""

    q: Floats
    next_values: Floats

    @property
    def values(self) -> Floats:
        return self.q.max(axis=1)

    @property
    def decimals(self) -> int:
        """How many the page shows, so that a world reads alike at any scale of rewards."""
        largest = float(np.abs(self.values).max()) or 1.0
        return min(max(DIGITS - 1 - math.floor(math.log10(largest)), 0), 20)


def fits_page(world: World) -> bool:
    mdp = world.mdp
    return mdp.state_count <= MAX_STATES and int((world.played.end - world.played.begin).sum()) <= MAX_OUTCOMES


def check_fits_page(world: World) -> None:
    if not fits_page(world):
        raise UserError(
            f"{world.name} is too large to watch. A page holds up to {MAX_STATES:,} states and {MAX_OUTCOMES:,} "
            f"outcomes, and it has {world.mdp.state_count:,} states. Use a smaller world."
        )


def backed_up(mdp: MDP, values: Floats) -> Truth:
    return Truth(action_values(mdp.rows, mdp.discount, values), values)


def truth_as_played(world: World) -> Truth:
    """With no step limit, or with it where the values would otherwise be infinite."""
    try:
        values = true_solution(world).values
    except PlanningError:
        values = finite_horizon(world.played, world.max_steps - 1)
    return backed_up(world.played, values)


def rounded(numbers: Floats, decimals: int) -> list[Any]:
    """As lists, with None for what is unknown or infinite."""
    return np.where(np.isfinite(numbers), np.round(numbers, decimals), np.array(None)).tolist()


def for_rounding(numbers: Floats, decimals: int) -> Floats:
    """Cuts off all but one more decimal, for numbers that the page rounds to `decimals` or fewer.

    Rounding here as well would turn 726.49 into 726.5, and then into 727.
    """
    unit = 10.0 ** (decimals + 1)
    return np.trunc(np.round(numbers * unit, 6)) / unit


def picture_of(world: World, truth: Truth) -> Data:
    """Enough to draw the world with its best policy."""
    kinds = state_kinds(world)
    best = np.where(world.mdp.offered, truth.q, -np.inf).argmax(axis=1)
    policy = np.where(kinds == Kind.ORDINARY, best, -1)
    picture = {
        "kinds": kinds.tolist(),
        "starts": np.flatnonzero(world.start).tolist(),
        "actions": [world.action_name(action) for action in range(world.mdp.action_count)],
        "policy": policy.tolist(),
        "carriedOut": _carried_out(world),
    }
    if world.map is None:
        return picture | _graph(world, policy)
    rows, columns = world.map.cells.shape
    symbols = [world.map.symbols[cell] for cell in world.map.cells.ravel().tolist()]
    return picture | {"layout": {"isMap": True, "columns": columns, "rows": rows}, "symbols": symbols}


def scene_of(world: World, mdp: MDP, truth: Truth) -> Data:
    """The picture, and all that the player says about a chosen state. `mdp` is the world's own, or as played."""
    decimals = truth.decimals
    return picture_of(world, truth) | {
        "discount": mdp.discount,
        "decimals": decimals,
        "values": rounded(for_rounding(truth.values, decimals), decimals + 1),
        "nextValues": rounded(truth.next_values, decimals),
        "q": rounded(truth.q, decimals),
        "outcomes": _outcomes(mdp, decimals),
    }


def place_name(world: World, state: int) -> str:
    if world.map is None:
        return world.state_name(state)
    row, column = divmod(state, world.map.cells.shape[1])
    return f"row {row + 1}, column {column + 1}"


def _carried_out(world: World) -> dict[int, list[int]]:
    """For each state that offers only some actions, the one that is carried out for each that can be chosen."""
    states = np.flatnonzero(~world.mdp.offered.all(axis=1) & ~world.mdp.terminal)
    return dict(zip(states.tolist(), world.carried_out[states].tolist(), strict=True))


def _graph(world: World, policy: Ints) -> Data:
    mdp = world.played
    state, action, outcome = row_entries(mdp.begin, mdp.end)
    successor = mdp.successor[outcome]
    best = action == policy[state]
    best_moves = zip(state[best].tolist(), successor[best].tolist(), mdp.probability[outcome][best], strict=True)
    return {
        "layout": graph_layout(world.real_states, state, successor, int(world.start.argmax())),
        "names": [world.state_name(s) for s in range(mdp.state_count)],
        "bestMoves": [(source, target, round(float(chance), 2)) for source, target, chance in best_moves],
    }


def _outcomes(mdp: MDP, decimals: int) -> list[list[Any]]:
    """For each pair, a row [successor, terminated, probability, mean reward] for each place that it can lead to."""
    state, action, outcome = row_entries(mdp.begin, mdp.end)
    pair = state * mdp.action_count + action
    keys, merged = np.unique(
        (pair * mdp.state_count + mdp.successor[outcome]) * 2 + mdp.terminated[outcome], return_inverse=True
    )
    probability = np.bincount(merged, mdp.probability[outcome]).astype(float)
    reward = np.bincount(merged, mdp.probability[outcome] * mdp.reward[outcome]) / np.maximum(probability, 1e-300)
    by_pair: list[list[Any]] = [[] for _ in range(mdp.begin.size)]
    chances = for_rounding(probability, PROBABILITY_DECIMALS).tolist()
    entries = zip(keys.tolist(), chances, rounded(reward, decimals), strict=True)
    for key, chance, mean_reward in entries:
        own_pair, successor = divmod(key // 2, mdp.state_count)
        by_pair[own_pair].append([successor, key % 2, chance, mean_reward])
    return by_pair
