"""The `city` family: a delivery drone among streets, gusts and no-fly zones."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from env_server.worlds.families import Family
from env_server.worlds.grid import DIRECTIONS, Cell, Grid, grid_world
from env_server.worlds.world import World
from mdp_core.errors import UserError
from mdp_core.mdp import Plannable
from mdp_core.planners import finite_horizon

Place = tuple[int, int]

GUSTS = "^>v<"
NEAR_REWARD, FAR_REWARD, NO_FLY_REWARD = 0.2, 1.0, -1.0
# Returns as shares of a calm, straight flight's. Narrow bands keep the seeds alike in difficulty.
BEST_SHARE = (0.6, 0.85)  # which also keeps the far delivery the better one
BLIND_SHARE = -0.1  # at most, for repeating one action: no delivery can be drifted into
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
        flight, step_reward = self.size + self.size // 4, -0.08 / self.size
        discount = round(1 - 0.08 / self.size, 6)
        calm = FAR_REWARD * discount ** (flight - 1) + step_reward * (flight - 1)
        cells = {symbol: Cell(wind=way, gust=0.3) for symbol, way in zip(GUSTS, DIRECTIONS, strict=True)}
        rules = Grid(map="", step_reward=step_reward, slip=self.slip, discount=discount, cells=cells)
        for attempt in range(TRIES):
            if (streets := self._draw(rng, flight)) is None:
                continue
            text = "\n".join(" ".join(row) for row in streets.tolist())
            world = grid_world(rules.model_copy(update={"map": text, "max_steps": 5 * self.size}), name)
            # With few hazards every flight is nearly calm, and the upper bound has to give way.
            if _is_fair(world, calm, ceiling=BEST_SHARE[1] if attempt < TRIES // 10 else np.inf):
                return world
        raise UserError(f"{name}: no fair city came of {TRIES} draws. Use fewer hazards or less slip.")

    def _draw(self, rng: np.random.Generator, flight: int) -> NDArray[np.str_] | None:
        """A map whose far delivery is exactly `flight` moves from the start, or None."""
        counts = np.rint(np.array([self.buildings, self.no_fly, self.gusts]) * self.size**2).astype(int)
        symbols = ["#"] * counts[0] + [f"{NO_FLY_REWARD:+g}"] * counts[1] + list(rng.choice(list(GUSTS), counts[2]))
        symbols += ["S"] + ["."] * (self.size**2 - len(symbols) - 1)
        streets = rng.permutation(np.array(symbols, "U4")).reshape(self.size, self.size)
        for distance, reward in ((max(flight // 3, 2), NEAR_REWARD), (flight, FAR_REWARD)):
            spots = [place for place, moves in _distances(streets) if moves == distance]
            if not spots:
                return None
            streets[spots[rng.integers(len(spots))]] = f"{reward:+g}"
        return streets


def _is_fair(world: World, calm: float, ceiling: float) -> bool:
    def share(mdp: Plannable) -> float:
        return float(world.start @ finite_horizon(mdp, world.max_steps)) / calm

    repeating = (world.mdp.with_actions(np.array([action])) for action in range(len(DIRECTIONS)))
    return BEST_SHARE[0] <= share(world.mdp) <= ceiling and all(share(mdp) <= BLIND_SHARE for mdp in repeating)


def _distances(streets: NDArray[np.str_]) -> Iterator[tuple[Place, int]]:
    """Every open cell that the drone can reach, with the fewest moves that it takes."""
    cells = {(r, c): symbol for r, row in enumerate(streets.tolist()) for c, symbol in enumerate(row)}
    unseen = {place for place, symbol in cells.items() if symbol in "." + GUSTS}
    queue = deque((place, 0) for place, symbol in cells.items() if symbol == "S")
    while queue:
        (r, c), moves = queue.popleft()
        yield (r, c), moves
        for place in ((r - 1, c), (r, c + 1), (r + 1, c), (r, c - 1)):
            if place in unseen:
                unseen.remove(place)
                queue.append((place, moves + 1))
