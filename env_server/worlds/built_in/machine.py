"""The `machine` family: a machine wears as it works, and a repair needs a spare part that was ordered before."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules
from env_server.worlds.world import World

ACTIONS = ["run hard", "run gently", "order a spare", "repair"]
DELIVERY = 0.8  # the chance that an order brings the spare
IDLE_REWARD = -0.05
MAX_STEPS = 40
NEW = 0  # the state with no wear and no spare


class Workshop(NamedTuple):
    """One draw from the family. Costs are in units of a new machine's output when it runs hard."""

    broken: int
    """The wear at which the machine stops."""
    wear_chance: float
    """For a step of running hard."""
    gentle_output: float
    spare_cost: float
    breakdown_cost: float

    def outcomes_by_action(self) -> list[list[Outcome]]:
        """A state is 2 × the wear, plus 1 if there is a spare."""
        state = np.arange(2 * (self.broken + 1))
        wear, has_spare = np.divmod(state, 2)
        works = wear < self.broken
        worn = state + 2
        output = 1 - 0.6 * wear / self.broken
        loss = np.where(wear + 1 == self.broken, self.breakdown_cost, 0)

        def running(share_of_output: float, wear_chance: float) -> list[Outcome]:
            reward = np.where(works, output * share_of_output, IDLE_REWARD)
            chance = np.where(works, wear_chance, 0)
            return [Outcome(1 - chance, state, reward), Outcome(chance, worn, reward - loss)]

        run_hard = running(1, self.wear_chance)
        run_gently = running(self.gentle_output, self.wear_chance * 0.6)
        order = [Outcome(DELIVERY, 2 * wear + 1, -self.spare_cost), Outcome(1 - DELIVERY, state, IDLE_REWARD)]
        repair = [Outcome(1, np.where(has_spare, NEW, state), IDLE_REWARD)]
        return [run_hard, run_gently, order, repair]


class Machine(Family):
    """Machine repair with no end: output falls with wear, a breakdown costs, and a repair takes planning."""

    levels: int = Field(4, ge=2, le=1000)
    """Of wear, from new to broken."""

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        workshop = Workshop(
            self.levels,
            wear_chance=rng.uniform(0.4, 0.6),
            gentle_output=rng.uniform(0.4, 0.7),
            spare_cost=rng.uniform(0.5, 1.0),
            breakdown_cost=rng.uniform(1.5, 3.0),
        )
        rules = Rules(workshop.outcomes_by_action(), _state_names(self.levels))
        return rules.world(name, ACTIONS, max(MAX_STEPS, 10 * self.levels), start=NEW)


@lru_cache(maxsize=8)
def _state_names(levels: int) -> list[str]:
    return [f"wear {wear}, {spare}" for wear in range(levels + 1) for spare in ("no spare", "a spare")]
