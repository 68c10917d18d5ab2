"""Where sweeps begin: the first values and policy, and the order in which to visit the states."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdp_core.errors import UserError
from mdp_core.mdp import INDEX, Rows
from mdp_core.planners.bellman import action_value
from mdp_core.planners.reachability import may_end, outward
from mdp_core.planners.renumbering import renumbered
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import kernel

LARGE = 50_000  # outcomes; from here on, the rows outgrow the processor's nearest caches


@dataclass(slots=True)
class Start:
    """What sweeps work on. They change `values` and `policy` in place."""

    rows: Rows
    values: Floats
    policy: Ints
    order: Ints
    endless: bool
    """Whether the MDP is discounted, and no action ends an episode."""
    new_number: Ints | None = None
    """If the states have been renumbered, the number that each of the MDP's own states has here."""

    def by_own_numbers(self, by_state: NDArray[Any]) -> NDArray[Any]:
        """`values` or `policy`, in the order of the MDP's own states."""
        return by_state if self.new_number is None else by_state.take(self.new_number)


def cold_start(rows: Rows, discount: float) -> Start:
    """A start from nothing, which visits the states from the endings outward."""
    states = len(rows.begin)
    values = np.full(states, np.nan)  # `_prepare` replaces these
    policy = np.zeros(states, INDEX)
    order: Ints = np.empty(states, INDEX)
    if _prepare(*rows, values, policy, order):
        return Start(rows, values, policy, order, endless=discount < 1)
    order, _ = outward(rows, np.zeros(states, np.bool_))
    new_number = None
    if len(rows.successor) >= LARGE:
        rows, new_number = renumbered(rows, order)
        order = np.arange(states, dtype=INDEX)
    _first_guess(rows, discount, values, policy, order)
    return Start(rows, values, policy, order, endless=False, new_number=new_number)


def warm_start(rows: Rows, discount: float, old_values: ArrayLike, old_policy: ArrayLike | None) -> Start:
    """A start from a copy of an earlier result, which may be that of another MDP of the same size."""
    states = len(rows.begin)
    values = np.array(old_values, np.float64)
    policy = np.zeros(states, INDEX) if old_policy is None else np.array(old_policy, INDEX)
    if not values.shape == policy.shape == (states,):
        raise UserError(f"A warm start needs a value and an action for all {states} states.")
    order = np.empty(states, INDEX)
    endless = _prepare(*rows, values, policy, order)
    return Start(rows, values, policy, order, endless and discount < 1)


@kernel
def _prepare(
    begin: Ints,
    end: Ints,
    successor: Ints,
    continue_probability: Floats,
    expected_reward: Floats,
    values: Floats,
    policy: Ints,
    order: Ints,
) -> bool:
    """Replaces unusable values and actions, fills `order`, and returns whether no action ends an episode.

    The rows come in pieces, which makes the call from Python cheaper.
    """
    rows = Rows(begin, end, successor, continue_probability, expected_reward)
    states, actions = expected_reward.shape
    for s in range(states):
        offered = policy[s] < actions and expected_reward[s, policy[s]] > -np.inf
        if not (offered and abs(values[s]) < 1e300):
            values[s] = -np.inf
            for a in range(actions):
                if expected_reward[s, a] > values[s]:
                    values[s] = expected_reward[s, a]
                    policy[s] = a
    for s in range(states):
        for a in range(actions):
            if may_end(rows, s, a):
                _best_first(values, order)
                return False
    for s in range(states):
        order[s] = s
    return True


@kernel
def _best_first(values: Floats, order: Ints) -> None:
    """Orders the states roughly from the best to the worst, which is the way that value flows. A counting sort."""
    states = len(values)
    low = values[0]
    high = values[0]
    place = np.empty(states + 1, INDEX)
    place[0] = 0
    for s in range(states):
        low = min(low, values[s])
        high = max(high, values[s])
        place[s + 1] = 0
    spread = max(high - low, 1e-300)
    rank = np.empty(states, INDEX)
    for s in range(states):
        rank[s] = (high - values[s]) / spread * (states - 1)
        place[rank[s] + 1] += 1
    for r in range(states):
        place[r + 1] += place[r]
    for s in range(states):
        order[place[rank[s]]] = s
        place[rank[s]] += 1


@kernel
def _first_guess(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints) -> None:
    """One sweep from V = 0, in which successors not yet visited are taken to be worth as much as the state itself."""
    unvisited = np.empty(len(values))
    for s in range(len(values)):
        values[s] = 0
        unvisited[s] = 1
    for s in order:
        best = -np.inf
        for a in range(rows.expected_reward.shape[1]):
            unknown = 0.0
            for i in range(rows.begin[s, a], rows.end[s, a]):
                unknown += rows.continue_probability[i] * unvisited[rows.successor[i]]
            q = action_value(rows, discount, values, s, a) / max(1 - discount * unknown, 1e-3)
            if q > best:
                best = q
                policy[s] = a
        values[s] = best
        unvisited[s] = 0
