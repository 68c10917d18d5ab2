"""Dynamic programming as the books give it. These are the functions that the agent `adp` runs.

    Sutton and Barto, Reinforcement Learning: An Introduction, sections 4.1 to 4.4
    Russell and Norvig, Artificial Intelligence: A Modern Approach, 4th edition, section 17.2

Every function changes `values` (V) and `policy` (π) in place, so a caller can watch them sweep by sweep.
A sweep visits the states in `order`. Any order is right, and a good one needs fewer sweeps.
`endless` turns on a shortcut for MDPs in which no episode ends: see `extrapolate`, at the bottom.
"""

import numpy as np

from mdp_core.mdp import Rows
from mdp_core.planners.bellman import action_value, best_action, rounding_of
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import inline, kernel

MAX_EVALUATION = 20  # sweeps between improvements: at discount 1, the values of a policy that never ends never settle


@kernel
def evaluation_sweep(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, endless: bool) -> float:
    """V(s) ← Q(s,π(s)) for each state. Returns Δ, the largest change."""
    old_values = values.copy() if endless else values
    delta = 0.0
    for s in order:
        v = values[s]
        values[s] = action_value(rows, discount, old_values, s, policy[s])
        delta = max(delta, abs(v - values[s]))
    if endless:
        extrapolate(discount, values, old_values)
    return delta


@inline
def policy_evaluation(
    rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, endless: bool, theta: float, max_sweeps: int
) -> int:
    """Sweeps until Δ ≤ θ, and returns the number of sweeps. Sutton and Barto, section 4.1."""
    sweeps = 0
    while sweeps < max_sweeps:
        delta = evaluation_sweep(rows, discount, values, policy, order, endless)
        sweeps += 1
        if delta <= theta:
            break
    return sweeps


@kernel
def policy_improvement(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, theta: float) -> bool:
    """π(s) ← argmax Q(s,a) for each state. Returns whether π was stable. Sutton and Barto, section 4.2.

    An action must win by more than θ, or two equally good policies could take turns for ever.
    """
    policy_stable = True
    for s in order:
        old_action = policy[s]
        action, q = best_action(rows, discount, values, s, old_action, theta)
        if action != old_action:
            policy[s] = action
            values[s] = q  # the next evaluation would begin with this, and the states after s can use it now
            policy_stable = False
    return policy_stable


@kernel
def policy_iteration(
    rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, endless: bool, theta: float, max_sweeps: int
) -> int:
    """Evaluates π and improves it until it is stable, and returns the number of sweeps.

    Sutton and Barto, section 4.3. Russell and Norvig, section 17.2.2.
    """
    sweeps = 0
    while sweeps < max_sweeps:
        theta = max(theta, rounding_of(values))
        evaluation_sweeps = policy_evaluation(rows, discount, values, policy, order, endless, theta, MAX_EVALUATION)
        policy_stable = policy_improvement(rows, discount, values, policy, order, theta)
        sweeps += evaluation_sweeps + 1
        if policy_stable and evaluation_sweeps < MAX_EVALUATION:
            break
    return sweeps


@kernel
def value_sweep(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, endless: bool) -> float:
    """V(s) ← max Q(s,a) for each state, and π(s) ← the action that gave it. Returns Δ, the largest change."""
    old_values = values.copy() if endless else values
    delta = 0.0
    for s in order:
        v = values[s]
        policy[s], values[s] = best_action(rows, discount, old_values, s, policy[s], 0.0)
        delta = max(delta, abs(v - values[s]))
    if endless:
        extrapolate(discount, values, old_values)
    return delta


@kernel
def value_iteration(
    rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, endless: bool, theta: float, max_sweeps: int
) -> int:
    """Sweeps until Δ ≤ θ, and returns the number of sweeps.

    Sutton and Barto, section 4.4. Russell and Norvig, section 17.2.1.
    """
    sweeps = 0
    while sweeps < max_sweeps:
        delta = value_sweep(rows, discount, values, policy, order, endless)
        sweeps += 1
        if delta <= max(theta, rounding_of(values)):
            break
    return sweeps


@kernel
def extrapolate(discount: float, values: Floats, old_values: Floats) -> None:
    """Adds what all later sweeps would add to every state alike. This step is not in the books.

    Where no episode ends, a sweep that raises every value by d is followed by ones that raise it by γd, γ²d
    and so on, which sum to dγ/(1−γ). That holds only if a sweep reads the values from before it began.
    """
    least = np.inf
    most = -np.inf
    for s in range(len(values)):
        least = min(least, values[s] - old_values[s])
        most = max(most, values[s] - old_values[s])
    shared_change = (least + most) / 2
    for s in range(len(values)):
        values[s] += shared_change * discount / (1 - discount)
