"""The `stock` family: a shop orders goods before it knows the demand for them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from env_server.worlds.built_in.base import Family
from env_server.worlds.built_in.rules import Outcome, Rules
from env_server.worlds.world import World

ORDERS = (0, 2, 4, 6)
ACTIONS = [f"order {order}" for order in ORDERS]
TRADES = ("slow", "busy")
DEMANDS = np.array([(0, 1), (2, 3)])  # in each trade, equally likely
PRICE = 1.0
RENT = 0.3  # for each day
MAX_STEPS = 40


class Shop(NamedTuple):
    """One draw from the family. Costs are in units of the price."""

    capacity: int
    unit_cost: float
    delivery_cost: float
    holding_cost: float
    """For each unit that is left unsold after a day."""
    change: float
    """The chance that trade turns from slow to busy overnight, or back."""

    def outcomes_by_action(self) -> list[list[Outcome]]:
        """A state is 2 × the goods on the shelf, plus 1 if trade is busy."""
        goods, trade = np.divmod(np.arange(2 * (self.capacity + 1)), 2)
        demands = DEMANDS[trade].T
        chance_of_slow = np.where(trade, self.change, 1 - self.change) / len(demands)
        chance_of_busy = np.where(trade, 1 - self.change, self.change) / len(demands)

        def ordering(order: int) -> list[Outcome]:
            cost = self.delivery_cost + self.unit_cost * order if order else 0
            on_sale = np.minimum(goods + order, self.capacity)  # what does not fit is paid for and lost
            # These three have a row for each demand.
            sold = np.minimum(demands, on_sale)
            left = on_sale - sold
            profit = PRICE * sold - RENT - cost - self.holding_cost * left
            outcomes = []
            for slow_state, reward in zip(2 * left, profit, strict=True):
                outcomes.append(Outcome(chance_of_slow, slow_state, reward))
                outcomes.append(Outcome(chance_of_busy, slow_state + 1, reward))
            return outcomes

        return [ordering(order) for order in ORDERS]


class Stock(Family):
    """Stock-keeping with no end: each delivery costs, unsold goods cost, and trade turns slow or busy."""

    capacity: int = Field(6, ge=6, le=1000)

    def build(self, name: str) -> World:
        rng = np.random.default_rng(self.seed)
        shop = Shop(
            self.capacity,
            unit_cost=rng.uniform(0.25, 0.4),
            delivery_cost=rng.uniform(0.6, 1.0),
            holding_cost=rng.uniform(0.03, 0.1),
            change=rng.uniform(0.1, 0.25),
        )
        return Rules(shop.outcomes_by_action(), _state_names(self.capacity)).world(name, ACTIONS, MAX_STEPS)


@lru_cache(maxsize=8)
def _state_names(capacity: int) -> list[str]:
    return [f"{goods} in stock, {trade}" for goods in range(capacity + 1) for trade in TRADES]
