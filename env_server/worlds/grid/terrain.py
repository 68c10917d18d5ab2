"""The rules of a map's symbols as arrays, from which the MDP of any map with those symbols follows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from env_server.worlds.grid.rules import DIRECTIONS, Cell, Direction, Grid
from env_server.worlds.outcome_arrays import empty_outcomes
from mdp_core.mdp import INDEX, MDP
from mdp_core.support.arrays import Bools, Floats, Ints
from mdp_core.support.jit import kernel


class Terrain:
    """Each array has an entry for each symbol."""

    def __init__(self, grid: Grid, rules: Sequence[Cell]) -> None:
        slips = [grid.slip if cell.slip is None else cell.slip for cell in rules]
        self._discount = grid.discount
        self._chances = np.array([_chances(slip, c.wind, c.gust) for slip, c in zip(slips, rules, strict=True)])
        self._reward = np.array([grid.step_reward if cell.reward is None else cell.reward for cell in rules], float)
        self._wall = np.array([cell.wall for cell in rules])
        self._terminal = np.array([cell.terminal for cell in rules])
        self._restart = np.array([cell.restart for cell in rules])

    def mdp(self, cells: Ints, first_start: int) -> MDP:
        """`cells` holds rows × columns of symbols, as in a `Map`."""
        pairs = cells.size * len(DIRECTIONS)
        edges = np.zeros(pairs + 1, INDEX)
        outcomes = empty_outcomes(pairs * len(DIRECTIONS))
        rules = (self._chances, self._reward, self._wall, self._terminal, self._restart)
        count = _fill_outcomes(cells.ravel(), cells.shape[1], first_start, *rules, edges, *outcomes)
        begin = edges[:-1].reshape(-1, len(DIRECTIONS))
        end = edges[1:].reshape(-1, len(DIRECTIONS))
        return outcomes.mdp(count, begin, end, self._discount)


@lru_cache(maxsize=64)  # a map may have thousands of numbers as its symbols
def _chances(slip: float, wind: Direction | None, gust: float) -> Floats:
    """For each action, the chance of moving in each direction."""
    ahead = np.eye(4)
    to_the_right = ahead[[1, 2, 3, 0]]
    to_the_left = ahead[[3, 0, 1, 2]]
    chances = (1 - slip) * ahead + slip / 2 * (to_the_right + to_the_left)
    if wind is not None:
        chances = (1 - gust) * chances + gust * ahead[DIRECTIONS.index(wind)]
    return chances


@kernel
def _fill_outcomes(
    symbol: Ints,
    width: int,
    first_start: int,
    chances: Floats,
    pays: Floats,
    wall: Bools,
    terminal: Bools,
    restart: Bools,
    edges: Ints,
    entered: Ints,
    probability: Floats,
    reward: Floats,
    terminated: Bools,
) -> int:
    """Fills the last five arrays, of which `edges` tells where each pair's outcomes begin. Returns their number."""
    count = 0
    for s in range(len(symbol)):
        is_playable = not (wall[symbol[s]] or terminal[symbol[s]] or restart[symbol[s]])
        column = s % width
        up = s - width if s >= width else s
        right = s + 1 if column < width - 1 else s
        down = s + width if s + width < len(symbol) else s
        left = s - 1 if column > 0 else s
        beside = (up, right, down, left)
        for a in range(4):
            first = count
            for direction in range(4 if is_playable else 0):
                chance = chances[symbol[s], a, direction]
                to = s if wall[symbol[beside[direction]]] else beside[direction]
                place = first  # bumps in two directions are one outcome
                while place < count and entered[place] != to:
                    place += 1
                if place < count:
                    probability[place] += chance
                elif chance > 0:
                    entered[count] = to
                    probability[count] = chance
                    count += 1
            edges[4 * s + a + 1] = count
    for i in range(count):
        arrival = symbol[entered[i]]
        reward[i] = pays[arrival]
        terminated[i] = terminal[arrival]
        if restart[arrival]:
            entered[i] = first_start
    return count
