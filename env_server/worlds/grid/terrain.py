"""The rules of a map's symbols as arrays, from which the MDP of any map with those symbols follows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from env_server.worlds.grid.rules import DIRECTIONS, Cell, Direction, Grid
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
        edges, successor, probability, reward, terminated = _outcomes(
            cells, first_start, self._chances, self._reward, self._wall, self._terminal, self._restart
        )
        begin = edges[:-1].reshape(-1, len(DIRECTIONS))
        end = edges[1:].reshape(-1, len(DIRECTIONS))
        return MDP(begin, end, successor, probability, reward, terminated, self._discount)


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
def _outcomes(
    cells: Ints, first_start: int, chances: Floats, pays: Floats, wall: Bools, terminal: Bools, restart: Bools
) -> tuple[Ints, Ints, Floats, Floats, Bools]:
    """Where each pair's outcomes begin, and each outcome's successor, probability, reward and ending."""
    height, width = cells.shape
    symbol = cells.ravel()
    edges = np.zeros(cells.size * 4 + 1, INDEX)
    entered = np.empty(cells.size * 16, INDEX)
    probability = np.empty(cells.size * 16)
    count = 0
    for s in range(cells.size):
        is_playable = not (wall[symbol[s]] or terminal[symbol[s]] or restart[symbol[s]])
        row, column = divmod(s, width)
        up = s - width if row > 0 else s
        right = s + 1 if column < width - 1 else s
        down = s + width if row < height - 1 else s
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
    successor = np.empty(count, INDEX)
    reward = np.empty(count)
    terminated = np.empty(count, np.bool_)
    for i in range(count):
        arrival = symbol[entered[i]]
        successor[i] = first_start if restart[arrival] else entered[i]
        reward[i] = pays[arrival]
        terminated[i] = terminal[arrival]
    return edges, successor, probability[:count], reward, terminated
