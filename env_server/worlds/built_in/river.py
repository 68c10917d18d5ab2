"""The `river` family: RiverSwim with a length, a current and a best stroke in each pool that are all unknown."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules, shuffled_moves
from env_server.worlds.world import World

ACTIONS = ["crawl", "breaststroke", "backstroke", "butterfly"]
EFFORT_REWARD = -0.005  # for swimming against the current
MOUTH_REWARD = 0.01  # for each step of holding still at the mouth
SOURCE_REWARD = 1.0  # for each stroke upstream at the source that is not swept back
SWEPT_BACK = 0.1


class River(Family):
    """A trickle of reward at the mouth and a flood at the source, an unknown number of pools upstream."""

    size: int = Field(8, ge=4, le=1000)
    """The most pools. The fewest is about half as many."""

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        pools = int(rng.integers(self.size // 2 + 1, self.size + 1))
        return _rules(self.size, pools).world(name, ACTIONS, 5 * self.size, moves=shuffled_moves(rng, pools))


@lru_cache(maxsize=32)
def _rules(most_pools: int, pools: int) -> Rules:
    """A state is a pool, counted from the mouth."""
    pool = np.arange(pools)
    source = pools - 1
    above = np.minimum(pool + 1, source)
    below = np.maximum(pool - 1, 0)
    # A shorter river has a stronger current, so the source is always about equally many steps away.
    gain_per_step = 0.6 * source / (most_pools - 1)
    forward = SWEPT_BACK + gain_per_step
    for_swimming = np.where(pool == source, SOURCE_REWARD, EFFORT_REWARD)
    for_holding = np.where(pool == 0, MOUTH_REWARD, EFFORT_REWARD)
    upstream = [
        Outcome(forward, above, for_swimming),
        Outcome(1 - forward - SWEPT_BACK, pool, for_swimming),
        Outcome(SWEPT_BACK, below, EFFORT_REWARD),
    ]
    hold = [Outcome(0.7, pool, for_holding), Outcome(0.3, below, for_holding)]
    downstream = [Outcome(1, below, EFFORT_REWARD)]
    to_the_bank = [Outcome(1, pool, EFFORT_REWARD)]
    return Rules([upstream, hold, downstream, to_the_bank], [f"pool {n + 1}" for n in range(pools)])
