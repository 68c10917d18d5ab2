"""The `city` family: a delivery drone among streets, gusts and no-fly zones."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.fair_city import is_fair
from env_server.worlds.built_in.square import beside
from env_server.worlds.grid import DIRECTIONS, Cell, Grid
from env_server.worlds.grid.terrain import Terrain
from env_server.worlds.world import Map, World, starting_in
from mdp_core.errors import UserError
from mdp_core.support.arrays import Ints
from mdp_core.support.jit import kernel

NEAR_REWARD = 0.2
FAR_REWARD = 1.0
NO_FLY_REWARD = -1.0
CELLS = {
    **{symbol: Cell(wind=way, gust=0.3) for symbol, way in zip("^>v<", DIRECTIONS, strict=True)},
    ".": Cell(),
    "S": Cell(start=True),
    "#": Cell(wall=True),
    **{f"{reward:+g}": Cell(reward=reward, terminal=True) for reward in (NO_FLY_REWARD, NEAR_REWARD, FAR_REWARD)},
}
STREET, START, BUILDING, NO_FLY, NEAR, FAR = range(len(DIRECTIONS), len(CELLS))  # places in CELLS, after the gusts
TRIES = 2000


class City(Family):
    """Streets, gusts and no-fly zones, with a small delivery nearby and a large one far away."""

    size: int = Field(8, ge=5, le=30)
    buildings: float = Field(0.2, ge=0, le=0.4)
    gusts: float = Field(0.15, ge=0, le=0.4)
    no_fly: float = Field(0.06, ge=0, le=0.15)
    slip: float = Field(0.2, ge=0, le=0.4)

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        flight = self.size + self.size // 4
        step_reward = -0.08 / self.size
        discount = round(1 - 0.08 / self.size, 6)
        calm = FAR_REWARD * discount ** (flight - 1) + step_reward * (flight - 1)
        terrain = _terrain(step_reward, self.slip, discount)
        max_steps = 5 * self.size
        for attempt in range(TRIES):
            if (cells := self._draw(rng, flight)) is None:
                continue
            start = int((cells == START).argmax())
            mdp = terrain.mdp(cells, start)
            # With few hazards every flight is nearly calm, and the upper bound has to give way.
            if is_fair(mdp, start, max_steps, calm, may_be_calm=attempt >= TRIES // 10):
                picture = Map(list(CELLS), cells)
                return World(name, mdp, starting_in(start, cells.size), max_steps, action_names=DIRECTIONS, map=picture)
        raise UserError(f"{name}: no fair city came of {TRIES} draws. Use fewer hazards or less slip.")

    def _draw(self, rng: np.random.Generator, flight: int) -> NDArray[np.int32] | None:
        """The rows of a map whose far delivery is exactly `flight` moves from the start; or None."""
        area = self.size**2
        first_no_fly = round(self.buildings * area)
        first_gust = first_no_fly + round(self.no_fly * area)
        gusts = round(self.gusts * area)
        cells = np.empty(area, np.int32)
        cells[:first_no_fly] = BUILDING
        cells[first_no_fly:first_gust] = NO_FLY
        cells[first_gust : first_gust + gusts] = len(DIRECTIONS) * rng.random(gusts, np.float32)  # rounded down
        cells[first_gust + gusts :] = STREET
        cells[first_gust + gusts] = START
        rng.shuffle(cells)
        for moves, delivery in ((max(flight // 3, 2), NEAR), (flight, FAR)):
            spots = _cells_at(moves, cells, beside(self.size))
            if not spots.size:
                return None
            cells[spots[rng.integers(len(spots))]] = delivery
        return cells.reshape(self.size, self.size)


@lru_cache(maxsize=8)
def _terrain(step_reward: float, slip: float, discount: float) -> Terrain:
    return Terrain(Grid(map="", step_reward=step_reward, slip=slip, discount=discount), list(CELLS.values()))


@kernel
def _cells_at(moves: int, cells: Ints, ahead: Ints) -> Ints:
    """The streets and gusts that the drone can reach in that many moves, and no fewer, by breadth-first search."""
    is_seen = np.zeros(len(cells), np.bool_)
    queue = np.empty(len(cells), np.int64)
    for cell in range(len(cells)):
        if cells[cell] == START:
            queue[0] = cell
    first = 0  # the frontier is queue[first:end]
    end = 1
    for _ in range(moves):
        frontier = range(first, end)
        first = end
        for place in frontier:
            for direction in range(len(ahead)):
                cell = ahead[direction, queue[place]]
                if cells[cell] <= STREET and not is_seen[cell]:
                    is_seen[cell] = True
                    queue[end] = cell
                    end += 1
    return queue[first:end]
