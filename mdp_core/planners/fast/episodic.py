"""Gauss-Seidel modified policy iteration, for an MDP in which episodes can end.

One round improves the policy in every state, then spends a few sweeps evaluating it. Once most states have
settled, rounds visit only the states that lead to one whose value has moved.
"""

import numpy as np

from mdp_core.mdp import INDEX, Rows
from mdp_core.planners.bellman import action_value, best_action, rounding_of
from mdp_core.planners.fast.trend import follow_trend, restart_trend
from mdp_core.planners.reachability import Predecessors, predecessors
from mdp_core.support.arrays import Bools, Floats, Ints
from mdp_core.support.jit import inline, kernel

EVALUATION_SWEEPS = 3
NEARLY_SETTLED = 8  # a change of this many θ is likely to be the last that improves the policy


@kernel
def iterate(
    rows: Rows,
    discount: float,
    values: Floats,
    policy: Ints,
    order: Ints,
    _endless: bool,
    theta: float,
    max_sweeps: int,
) -> float:
    """Changes `values` and `policy` in place until they settle to within θ. Returns the work done, in sweeps.

    It may end without a full sweep, since the caller's check compares all actions once more.
    """
    moved = np.empty(len(order), INDEX)
    stale = np.empty(len(order), np.bool_)
    before = Predecessors(moved[:0], moved[:0], moved[:0])  # they are found when they are first needed
    sweeps = 0.0
    while sweeps < max_sweeps:
        work, moved_count = _full_rounds(rows, discount, values, policy, order, moved, theta, max_sweeps - sweeps)
        sweeps += work
        if moved_count == 0:
            break
        if len(before.first) == 0:
            before = predecessors(rows, len(values))
        work, moved_count = _partial_rounds(
            rows, discount, values, policy, order, moved, moved_count, before, stale, theta, max_sweeps - sweeps
        )
        sweeps += work
        if moved_count == 0:
            break
    return sweeps


@kernel
def _full_rounds(
    rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, moved: Ints, theta: float, max_sweeps: float
) -> tuple[float, int]:
    """Rounds over all states. Returns the sweeps, and how many states it left in `moved` for partial rounds."""
    sweeps = 0.0
    changes = np.empty(len(values))
    earlier = np.empty(len(values))
    trend = np.empty(len(values))
    restart_trend(values, earlier, trend)
    while sweeps < max_sweeps:
        delta = 0.0
        for s in order:
            policy[s], q = best_action(rows, discount, values, s, policy[s], 0.0)
            changes[s] = abs(q - values[s])
            values[s] = q
            delta = max(delta, changes[s])
        sweeps += 1
        rounding = rounding_of(values)
        if discount * delta + rounding <= theta or delta <= rounding:
            break
        small = max(theta / 2, rounding)
        moved_count = 0
        for s in order:
            moved[moved_count] = s
            moved_count += changes[s] > small
        if 0 < moved_count < len(values) / 2:
            return sweeps, moved_count
        evaluation_sweeps, settled = _evaluate(rows, discount, values, policy, order, small)
        sweeps += evaluation_sweeps
        if settled and delta <= NEARLY_SETTLED * theta:
            break
        follow_trend(values, earlier, trend)
    return sweeps, 0


@kernel
def _partial_rounds(
    rows: Rows,
    discount: float,
    values: Floats,
    policy: Ints,
    order: Ints,
    moved: Ints,
    moved_count: int,
    before: Predecessors,
    stale: Bools,
    theta: float,
    max_sweeps: float,
) -> tuple[float, int]:
    """Rounds over the states that lead to one in `moved`, until none moves or half of all states do.

    Returns the work done, in sweeps over all states, and how many states moved last.
    """
    small = max(theta / 2, rounding_of(values))
    for s in range(len(stale)):
        stale[s] = False
    sweeps = 0.0
    while 0 < moved_count < len(values) / 2 and sweeps < max_sweeps:
        evaluation_sweeps, _ = _evaluate(rows, discount, values, policy, moved[:moved_count], small)
        sweeps += 0.1 + (evaluation_sweeps + 1) * moved_count / len(values)  # 0.1 is for the search through `stale`
        for t in moved[:moved_count]:
            _mark_predecessors(before, t, stale)
        moved_count = 0
        for s in order:
            if stale[s]:
                stale[s] = False
                v = values[s]
                policy[s], values[s] = best_action(rows, discount, values, s, policy[s], 0.0)
                if abs(values[s] - v) > small:
                    moved[moved_count] = s
                    moved_count += 1
                    _mark_predecessors(before, s, stale)
    return sweeps, moved_count


@inline
def _mark_predecessors(before: Predecessors, t: int, stale: Bools) -> None:
    link = before.first[t]
    while link:
        stale[before.source[link]] = True
        link = before.following[link]


@kernel
def _evaluate(
    rows: Rows, discount: float, values: Floats, policy: Ints, states: Ints, small: float
) -> tuple[int, bool]:
    """A few evaluation sweeps over `states`. Returns their number, and whether the last changed little."""
    for sweep in range(EVALUATION_SWEEPS):
        delta = 0.0
        for s in states:
            q = action_value(rows, discount, values, s, policy[s])
            delta = max(delta, abs(q - values[s]))
            values[s] = q
        if delta <= small:
            return sweep + 1, True
    return EVALUATION_SWEEPS, False
