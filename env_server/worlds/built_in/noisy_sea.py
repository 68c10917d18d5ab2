"""The `noisy-sea` family: `deep-sea` with moves that fail and rewards that are noisy."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules, shuffled_moves
from env_server.worlds.world import World

ACTIONS = ["kick", "paddle", "twist", "glide"]
TREASURE = 1.0
COST_OF_ALL_RIGHT_MOVES = 0.02
CHANCE_OF_NO_FAILURE = 0.6  # over a whole dive, whatever its depth


class NoisySea(Family):
    """A treasure at the end of a run of costly moves that may fail, with noise in what the sea floor pays."""

    size: int = Field(5, ge=2, le=200)
    noise: float = Field(0.2, ge=0, le=100)
    """Each place on the floor pays this much more or less than its mean, with equal chances."""

    def build(self, name: str) -> World:
        moves = shuffled_moves(np.random.default_rng(self.seed), self.size**2)
        return _rules(self.size, self.noise).world(name, ACTIONS, self.size, moves=moves)


@lru_cache(maxsize=8)
def _rules(size: int, noise: float) -> Rules:
    """A state is size × the depth, plus the column. Each move sinks one row, and the floor has one column more."""
    floor = size**2  # its first state
    treasure = floor + size
    state = np.arange(treasure + 1)
    depth = np.minimum(state // size, size)
    column = state - size * depth
    success = CHANCE_OF_NO_FAILURE ** (1 / size)
    cost = COST_OF_ALL_RIGHT_MOVES / size

    def sinking(sideways: int, probability: float, reward: float) -> list[Outcome]:
        below = size * (depth + 1) + np.maximum(column + sideways, 0)
        lands = below >= floor
        mean = reward + TREASURE * (below == treasure)
        return [
            Outcome(probability * ~lands, below, reward),
            Outcome(probability / 2 * lands, below, mean + noise),
            Outcome(probability / 2 * lands, below, mean - noise),
        ]

    right = sinking(1, success, -cost) + sinking(0, 1 - success, -cost)
    straight_down = sinking(0, 1, -cost / 2)
    left = sinking(-1, 1, -cost / 2)
    names = [f"depth {d}, column {c + 1}" for d, c in zip(depth.tolist(), column.tolist(), strict=True)]
    return Rules([right, straight_down, straight_down, left], names, terminal=state >= floor)
