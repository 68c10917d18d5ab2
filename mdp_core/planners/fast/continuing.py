"""Modified policy iteration for an MDP in which nothing terminates, where a much earlier stop is safe.

There, V* − TV lies between γ/(1−γ) times the least and the greatest entry of TV − V (MacQueen's
bounds). That span shrinks as fast as the chain forgets its start, however near to 1 the discount is.
"""

import numpy as np

from mdp_core.mdp import Rows
from mdp_core.planners.bellman import EPSILON, action_value, rounding_of
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import kernel

EVALUATION_SWEEPS = 3
NEARLY_SETTLED = 30  # a span of this many θ is likely to be the last that improves the policy


@kernel
def iterate(
    rows: Rows,
    discount: float,
    values: Floats,
    policy: Ints,
    _order: Ints,
    _endless: bool,
    theta: float,
    max_sweeps: int,
) -> float:
    """Changes `values` and `policy` in place until they settle to within θ. Returns the number of sweeps.

    It may end on an evaluation sweep, since the caller's check compares all actions once more.
    """
    states = len(values)
    old = values
    new = np.empty(states)
    lead = np.empty(states)  # each state's action is best by at least this much
    compared = np.empty(states)  # the values for which `lead` holds
    for s in range(states):
        lead[s] = 0.0
        compared[s] = values[s]
    shift = 0.0
    sweeps = 0
    while sweeps < max_sweeps:
        drift = discount * _catch_up(compared, old)
        low, high = _improve_doubtful(rows, discount, old, new, policy, lead, drift)
        old, new = new, old
        sweeps += 1
        shift = discount / (1 - discount) * (low + high) / 2
        rounding = max(rounding_of(old), 2 * EPSILON * abs(shift))
        if discount * (high - low) + rounding <= theta or high - low <= rounding:
            break
        nearly_settled = high - low <= NEARLY_SETTLED * theta
        settled = False
        for _ in range(EVALUATION_SWEEPS):
            low, high = _evaluate(rows, discount, old, new, policy)
            old, new = new, old
            sweeps += 1
            settled = discount * (high - low) <= theta or high - low <= rounding
            if settled:
                break
        shift = discount / (1 - discount) * (low + high) / 2
        if settled and nearly_settled:
            break
    for s in range(states):
        values[s] = old[s] + shift
    return sweeps


@kernel
def _catch_up(compared: Floats, values: Floats) -> float:
    """Copies `values` into `compared`, and returns the span of the changes."""
    low = np.inf
    high = -np.inf
    for s in range(len(values)):
        low = min(low, values[s] - compared[s])
        high = max(high, values[s] - compared[s])
        compared[s] = values[s]
    return high - low


@kernel
def _evaluate(rows: Rows, discount: float, old: Floats, new: Floats, policy: Ints) -> tuple[float, float]:
    """One evaluation sweep. Returns the least and the greatest change."""
    low = np.inf
    high = -np.inf
    for s in range(len(old)):
        new[s] = action_value(rows, discount, old, s, policy[s])
        low = min(low, new[s] - old[s])
        high = max(high, new[s] - old[s])
    return low, high


@kernel
def _improve_doubtful(
    rows: Rows, discount: float, old: Floats, new: Floats, policy: Ints, lead: Floats, drift: float
) -> tuple[float, float]:
    """One improvement sweep that compares actions only where `drift` may have used up the best one's lead.

    Returns the least and the greatest change.
    """
    low = np.inf
    high = -np.inf
    for s in range(len(old)):
        lead[s] -= drift
        best_q = action_value(rows, discount, old, s, policy[s])
        if lead[s] <= 0:
            second_q = -np.inf
            current = policy[s]
            best = current
            for a in range(rows.expected_reward.shape[1]):
                if a != current:
                    q = action_value(rows, discount, old, s, a)
                    best = a if q > best_q else best
                    second_q = max(second_q, min(q, best_q))
                    best_q = max(q, best_q)
            policy[s] = best
            lead[s] = best_q - second_q
        new[s] = best_q
        low = min(low, best_q - old[s])
        high = max(high, best_q - old[s])
    return low, high
