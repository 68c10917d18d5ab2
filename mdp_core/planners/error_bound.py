"""A bound on the error of any values and policy, from one more look at every action.

If no Q(s,a) is more than `gain` above V(s), and the policy's own is never more than `loss` below it, then V,
the policy's true values and V* all lie within (gain + loss) × horizon of one another. The horizon bounds
the discounted number of steps to come: it is 1/(1−γ), or at discount 1 it follows from what each step costs.
"""

from collections.abc import Callable

import numpy as np

from mdp_core.mdp import Rows
from mdp_core.planners.bellman import EPSILON, action_value
from mdp_core.planners.reachability import may_end
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import inline, kernel

ATTEMPTS = 8  # each with half the θ of the last

Algorithm = Callable[[Rows, float, Floats, Ints, Ints, bool, float, int], float]
"""A kernel that takes the arguments of `textbook.policy_iteration`, and returns the number of sweeps."""
Bounded = Callable[..., tuple[float, bool, bool]]
"""An algorithm as `with_error_bound` returns it."""


def with_error_bound(algorithm: Algorithm) -> Bounded:
    """A kernel that runs `algorithm` with an ever smaller θ, until `error_bound` is within the tolerance.

    It returns the bound, whether only rounding is left in it, and whether the sweeps ran out.
    `cost` and `prize` are from `step_cost`. It takes the rows in pieces, which makes the call from Python cheaper.
    """
    sweep = inline(algorithm)  # each level of calls would have all below it optimised once more

    def run(
        begin: Ints,
        end: Ints,
        successor: Ints,
        continue_probability: Floats,
        expected_reward: Floats,
        discount: float,
        values: Floats,
        policy: Ints,
        order: Ints,
        endless: bool,
        tolerance: float,
        max_sweeps: int,
        cost: float,
        prize: float,
    ) -> tuple[float, bool, bool]:
        rows = Rows(begin, end, successor, continue_probability, expected_reward)
        error = np.inf
        for attempt in range(ATTEMPTS):
            horizon = 1 / (1 - discount) if discount < 1 else max(1.0, (prize - _extremes(values)[0]) / cost)
            theta = min(tolerance / horizon, cost / 2) / (1 << attempt)
            max_sweeps -= int(sweep(rows, discount, values, policy, order, endless, theta, max_sweeps))
            error, only_rounding = error_bound(rows, discount, values, policy, cost, prize)
            if error <= tolerance or only_rounding or max_sweeps <= 0:
                return error, only_rounding, max_sweeps <= 0
        return error, False, False

    module = algorithm.__module__.rpartition(".")[2]
    run.__qualname__ = f"bounded_{module}_{algorithm.__name__}"  # numba names the machine code and its file after this
    return kernel(run)


@kernel
def error_bound(
    rows: Rows, discount: float, values: Floats, policy: Ints, cost: float, prize: float
) -> tuple[float, bool]:
    """The bound, and whether only rounding is left in it. `cost` and `prize` are from `step_cost`."""
    gain = 0.0
    loss = 0.0
    longest_row = 0
    for s in range(len(values)):
        if not abs(values[s]) < 1e300:
            return np.inf, False
        best_q = -np.inf
        own_q = -np.inf
        for a in range(rows.expected_reward.shape[1]):
            q = action_value(rows, discount, values, s, a)
            best_q = max(best_q, q)
            own_q = q if a == policy[s] else own_q
            longest_row = max(longest_row, np.int64(rows.end[s, a] - rows.begin[s, a]))  # type: ignore[assignment]
        gain = max(gain, best_q - values[s])
        loss = max(loss, values[s] - own_q)
    lowest, highest = _extremes(values)
    size = max(-lowest, highest)
    underflow = min(size, 1e-300)
    rounding = (longest_row + 3) * EPSILON * (size + gain + loss) + underflow
    if discount < 1:
        horizon = 1 / (1 - discount)
    elif loss + rounding < cost and highest <= prize:
        # On average, each step of the policy lowers prize − V, which is never below 0. So the policy ends.
        horizon = (prize - lowest) / (cost - loss - rounding)
    else:
        return np.inf, False
    return (gain + loss + 2 * rounding) * horizon, gain + loss <= 2 * rounding


@kernel
def step_cost(rows: Rows) -> tuple[float, float]:
    """A cost c and a prize K such that every action's expected reward is at most K·P(it ends) − c."""
    states, actions = rows.expected_reward.shape
    cost = np.inf
    end_probability = np.empty((states, actions))
    for s in range(states):
        for a in range(actions):
            going_on = 0.0
            for i in range(rows.begin[s, a], rows.end[s, a]):
                going_on += rows.continue_probability[i]
            end_probability[s, a] = max(1 - going_on, EPSILON) if may_end(rows, s, a) else 0.0
            if end_probability[s, a] == 0:
                cost = min(cost, -rows.expected_reward[s, a])
    if cost == np.inf:  # every action may end, so any cost will do
        cost = 1.0
    prize = -np.inf
    longest_row = 0.0
    for s in range(states):
        for a in range(actions):
            if end_probability[s, a] > 0:
                prize = max(prize, (rows.expected_reward[s, a] + cost) / end_probability[s, a])
                longest_row = max(longest_row, 1.0 * (rows.end[s, a] - rows.begin[s, a]))
    return cost - (longest_row + 3) * EPSILON * (abs(prize) + abs(cost)), prize


@kernel
def _extremes(values: Floats) -> tuple[float, float]:
    lowest = np.inf
    highest = -np.inf
    for s in range(len(values)):
        lowest = min(lowest, values[s])
        highest = max(highest, values[s])
    return lowest, highest
