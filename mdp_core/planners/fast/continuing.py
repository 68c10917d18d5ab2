"""Modified policy iteration for an MDP in which nothing terminates, where a much earlier stop is safe.

There, V* − TV lies between γ/(1−γ) times the least and the greatest entry of TV − V (MacQueen's
bounds). That span shrinks as fast as the chain forgets its start, however near to 1 the discount is.

Sweeps in place need fewer passes still, but only while the values have no common rise left to make. So they take
the gain, the mean of TV − V, off every reward. Where that stops working, sweeps go back to two arrays.
"""

import numpy as np

from mdp_core.mdp import Rows
from mdp_core.planners.bellman import EPSILON, action_value, rounding_of
from mdp_core.planners.fast.packed_chain import empty_chain, has_action, set_action
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import inline, kernel

EVALUATION_SWEEPS = 3
NEARLY_SETTLED = 100  # a span of this many θ is likely to be the last that improves the policy
# Sweeps stay in place while the span falls to PACE of itself in an average round, and never grows by SETBACK in one.
PACE = 0.75
SETBACK = 2.0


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
    chain = empty_chain(rows)
    in_place = True
    span_allowed = np.inf
    shift = 0.0
    sweeps = 0
    while sweeps < max_sweeps:
        drift = discount * _catch_up(compared, old)
        low, high, mean = _improve_doubtful(rows, chain, discount, old, new, policy, lead, drift)
        old, new = new, old
        sweeps += 1
        span = high - low
        in_place &= span < span_allowed
        span_allowed = min(PACE * span_allowed, SETBACK * span)
        shift = discount / (1 - discount) * (low + high) / 2
        rounding = max(rounding_of(old), 2 * EPSILON * abs(shift))
        if discount * span + rounding <= theta or span <= rounding:
            break
        gain = discount * mean if in_place else 0.0
        settled = False
        for _ in range(EVALUATION_SWEEPS):
            low, high = _evaluate(chain, discount, old, old if in_place else new, gain)
            if not in_place:
                old, new = new, old
            sweeps += 1
            settled = discount * (high - low) <= theta or high - low <= rounding
            if settled:
                break
        shift = (gain + discount * (low + high) / 2) / (1 - discount)
        if settled and span <= NEARLY_SETTLED * theta:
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
def _evaluate(chain: Rows, discount: float, old: Floats, new: Floats, gain: float) -> tuple[float, float]:
    """One evaluation sweep, with `gain` taken off every reward. Returns the least and the greatest change."""
    low = np.inf
    high = -np.inf
    for s in range(len(old)):
        q = action_value(chain, discount, old, s, 0) - gain
        low = min(low, q - old[s])
        high = max(high, q - old[s])
        new[s] = q
    return low, high


@kernel
def _improve_doubtful(
    rows: Rows, chain: Rows, discount: float, old: Floats, new: Floats, policy: Ints, lead: Floats, drift: float
) -> tuple[float, float, float]:
    """One improvement sweep that compares actions only where `drift` may have used up the best one's lead.

    It keeps `chain` in step with the policy. Returns the least, the greatest and the mean change.
    """
    low = np.inf
    high = -np.inf
    total = 0.0
    for s in range(len(old)):
        lead[s] -= drift
        if lead[s] > 0:
            new[s] = action_value(chain, discount, old, s, 0)
        else:
            best, new[s], lead[s] = _best_and_lead(rows, discount, old, s, policy[s])
            if best != policy[s] or not has_action(chain, s):
                policy[s] = best
                set_action(chain, rows, s, best)
        low = min(low, new[s] - old[s])
        high = max(high, new[s] - old[s])
        total += new[s] - old[s]
    return low, high, total / len(old)


@inline
def _best_and_lead(rows: Rows, discount: float, values: Floats, s: int, current: int) -> tuple[int, float, float]:
    """argmax Q(s,a), its Q, and by how much that beats the next best. The current action wins a tie."""
    best = 0
    best_q = -np.inf
    second_q = -np.inf
    for a in range(rows.expected_reward.shape[1]):
        q = action_value(rows, discount, values, s, a)
        best = a if (q > best_q) | ((q == best_q) & (a == current)) else best
        second_q = max(second_q, min(q, best_q))
        best_q = max(q, best_q)
    return best, best_q, best_q - second_q
