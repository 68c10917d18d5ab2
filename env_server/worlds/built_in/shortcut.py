"""The `shortcut` family: a journey on which only some of the shortcuts are worth their risk."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules, shuffled_moves
from env_server.worlds.world import World
from mdp_core.support.arrays import Floats, Ints

ACTIONS = ["north", "east", "south", "west"]
STOPS_PER_LEG = 3  # the road takes this many steps from one junction to the next, and the shortcut one
ARRIVAL_REWARD = 1.0
DISASTER_REWARD = -2.0
COST_OF_THE_WHOLE_ROAD = 0.3
# A shortcut's chance of disaster, as a share of 1 / legs. They break even at about 0.1.
SMALL_RISK = (0.01, 0.03)
LARGE_RISK = (0.25, 0.35)


class Shortcut(Family):
    """A long safe road, and shortcuts that now and then end in disaster. Half of them are worth it."""

    legs: int = Field(4, ge=2, le=100)

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        kinds = [SMALL_RISK if leg % 2 else LARGE_RISK for leg in rng.permutation(self.legs).tolist()]
        risks = np.array([rng.uniform(*kind) / self.legs for kind in kinds])
        moves = shuffled_moves(rng, STOPS_PER_LEG * self.legs)
        return _rules(risks).world(name, ACTIONS, 10 * self.legs, moves=moves)


def _rules(risks: Floats) -> Rules:
    """From each leg's chance of disaster on its shortcut. A state is the number of stops behind the traveller."""
    destination = STOPS_PER_LEG * len(risks)
    wrecked = destination + 1
    stop = np.arange(wrecked + 1)
    risk = np.zeros(len(stop))
    risk[:destination:STOPS_PER_LEG] = risks
    at_junction = stop % STOPS_PER_LEG == 0

    def arriving(next_stop: Ints, probability: Floats | float = 1) -> Outcome:
        reward = np.where(next_stop == destination, ARRIVAL_REWARD, -COST_OF_THE_WHOLE_ROAD / destination)
        return Outcome(probability, next_stop, reward)

    road = [arriving(stop + 1)]
    shortcut = [Outcome(risk, wrecked, DISASTER_REWARD), arriving(stop + STOPS_PER_LEG * at_junction, 1 - risk)]
    back = [arriving(np.maximum(stop - 1, 0))]
    wait = [arriving(stop)]
    return Rules([road, shortcut, back, wait], _state_names(destination), terminal=stop >= destination)


@lru_cache(maxsize=8)
def _state_names(destination: int) -> list[str]:
    return [*(f"stop {stop}" for stop in range(destination + 1)), "wrecked"]
