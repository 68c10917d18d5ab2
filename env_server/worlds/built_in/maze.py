"""The `maze` family: the way out lies behind locked doors, and each key is off that way."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules, shuffled_moves
from env_server.worlds.built_in.square import beside, neighbours
from env_server.worlds.world import World
from mdp_core.errors import UserError

ACTIONS = ["red", "green", "blue", "yellow"]  # each room paints its four sides in an order of its own
STEP_REWARD = -0.005
KEY_REWARD = 0.1
EXIT_REWARD = 1.0
DETOUR = 2  # moves from the way out to each key
TRIES = 2000

Room = int
"""Counted along the rows."""


class Layout(NamedTuple):
    """A maze with no loops."""

    parent: list[Room]
    """Each room's neighbour on the way back to the start, which is its own parent. All other sides are walls."""
    way_out: list[Room]
    """From the start to the exit."""
    keys: list[Room]
    doors: list[Room]
    """The room doors[k] can be entered only with the key from keys[k]."""


class Maze(Family):
    """Locked doors on the way out, and keys that lie off it: the best move depends on what was done before."""

    size: int = Field(4, ge=4, le=20)
    keys: int = Field(1, ge=1, le=5)
    slip: float = Field(0.1, ge=0, le=0.4)

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        layouts = (self._draw_layout(rng) for _ in range(TRIES))
        layout = next(filter(None, layouts), None)
        if layout is None:
            raise UserError(f"{name}: {self.keys} keys do not fit into this maze. Use fewer keys or a larger size.")
        moves = np.concatenate([shuffled_moves(rng, self.size**2)] * (self.keys + 1))
        shortest_walk = len(layout.way_out) - 1 + 2 * DETOUR * self.keys
        return self._rules(layout).world(name, ACTIONS, 4 * shortest_walk, layout.way_out[0], moves)

    def _rules(self, layout: Layout) -> Rules:
        """A state is the room, plus the number of rooms for each key in hand. The keys can only be found in order."""
        rooms = self.size**2
        room = np.arange(rooms)
        parent = np.array(layout.parent)
        ahead = beside(self.size)
        is_open = (parent[ahead] == room) | (parent == ahead)
        arrival = np.where(is_open, ahead, room)  # for each direction and room
        next_states = []
        rewards = []
        for held in range(self.keys + 1):
            next_room = arrival
            reward = np.where(next_room == layout.way_out[-1], EXIT_REWARD, STEP_REWARD)
            if held < self.keys:
                next_room = np.where(arrival == layout.doors[held], room, arrival)
                finds_key = next_room == layout.keys[held]
                reward[finds_key] = KEY_REWARD / self.keys
                next_room += rooms * finds_key
            next_states.append(held * rooms + next_room)
            rewards.append(reward)
        by_direction = list(zip(np.concatenate(next_states, axis=1), np.concatenate(rewards, axis=1), strict=True))
        turns = {0: 1 - self.slip, 1: self.slip / 2, -1: self.slip / 2}
        outcomes = [
            [Outcome(chance, *by_direction[(move + turn) % len(ahead)]) for turn, chance in turns.items()]
            for move in range(len(ahead))
        ]
        names = _state_names(self.size, self.keys)
        return Rules(outcomes, names, terminal=np.arange(len(names)) % rooms == layout.way_out[-1])

    def _draw_layout(self, rng: np.random.Generator) -> Layout | None:
        """Every maze of one size has a way out of the same length, and detours of the same length. Or None."""
        paths = _paths_from_start(self.size, rng)
        length = self.size + 2 * self.keys
        ways_out = [path for path in paths if len(path) == length + 1]
        if not ways_out:
            return None
        way_out = ways_out[rng.integers(len(ways_out))]
        key_by_fork = {}
        for path in paths:
            fork = len(path) - 1 - DETOUR
            if 0 <= fork < length - 1 and path[fork] == way_out[fork] and path[fork + 1] != way_out[fork + 1]:
                key_by_fork[fork] = path[-1]
        if len(key_by_fork) < self.keys:
            return None
        forks = sorted(rng.choice(list(key_by_fork), self.keys, replace=False).tolist())
        parent = [way_out[0]] * len(paths)
        for path in paths[1:]:
            parent[path[-1]] = path[-2]
        return Layout(parent, way_out, [key_by_fork[fork] for fork in forks], [way_out[fork + 1] for fork in forks])


def _paths_from_start(size: int, rng: np.random.Generator) -> list[list[Room]]:
    """Draws a maze by Prim's algorithm. Returns the path to each room, beginning with the start's own."""
    start = int(rng.integers(size * size))
    next_to = neighbours(size)
    walls = 2 * size * (size - 1)
    paths: dict[Room, list[Room]] = {}
    frontier: list[tuple[list[Room], Room]] = [([], start)]
    for uniform in rng.random(1 + walls).tolist():  # after the start, each wall is on the frontier once
        path, room = frontier.pop(int(uniform * len(frontier)))
        if room not in paths:
            paths[room] = path = [*path, room]
            for other in next_to[room]:
                if other not in paths:
                    frontier.append((path, other))
    return list(paths.values())


@lru_cache(maxsize=8)
def _state_names(size: int, keys: int) -> list[str]:
    sides = range(1, size + 1)
    return [f"row {row}, column {column}, keys {held}" for held in range(keys + 1) for row in sides for column in sides]
