"""The Bellman equation as loops, and modified policy iteration built from them.

One round improves the policy in every state, then spends up to k sweeps evaluating it. k = 0 is value
iteration and k = ∞ is policy iteration.

If a sweep over all actions changes no value by more than δ, every value lies within δ·H of V*, and so
does the value of the greedy policy, where H bounds the expected discounted number of steps to come.
"""

import numpy as np

from mdp_core.arrays import Floats, Ints
from mdp_core.jit import inline, kernel
from mdp_core.mdp import INDEX, Rows

ROUNDING = 2 * float(np.finfo(np.float64).eps)  # of one backup, relative to the largest value
MAX_SWEEPS = 20_000  # past this, linear solves are the quicker way


@inline
def action_value(rows: Rows, discount: float, values: Floats, s: int, a: int) -> float:
    """Q(s,a) = Σ p(s′|s,a) [r + γ V(s′)]."""
    future = 0.0
    for i in range(rows.begin[s, a], rows.end[s, a]):
        future += rows.carry[i] * values[rows.successor[i]]
    return float(rows.payoff[s, a] + discount * future)


@kernel
def action_values(rows: Rows, discount: float, values: Floats) -> Floats:
    """Q(s,a) for every state and action."""
    q = np.empty_like(rows.payoff)
    for s in range(q.shape[0]):
        for a in range(q.shape[1]):
            q[s, a] = action_value(rows, discount, values, s, a)
    return q


@kernel
def improve(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, margin: float) -> float:
    """V(s) ← max Q(s,a) and π(s) ← argmax Q(s,a), in place. Returns the largest change of a value.

    A state keeps its action unless another wins by more than `margin`, so ties never flip.
    """
    change = 0.0
    for s in order:
        best, choice, kept = -np.inf, 0, -np.inf
        for a in range(rows.payoff.shape[1]):
            q = action_value(rows, discount, values, s, a)
            kept = q if a == policy[s] else kept
            choice = a if q > best else choice
            best = max(best, q)
        change = max(change, abs(best - values[s]))
        if best > kept + margin:
            values[s], policy[s] = best, choice
        else:
            values[s] = kept
    return change


@kernel
def evaluate(rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints) -> float:
    """V(s) ← Q(s,π(s)), in place. Returns the largest change."""
    change = 0.0
    for s in order:
        value = action_value(rows, discount, values, s, policy[s])
        change = max(change, abs(value - values[s]))
        values[s] = value
    return change


@kernel
def iterate(
    rows: Rows, discount: float, values: Floats, policy: Ints, order: Ints, sweeps: int, tolerance: float
) -> float:
    """Gauss-Seidel modified policy iteration, in place. Returns a bound on the error left, or ∞ if it gave up."""
    cost, prize = _cost_and_prize(rows) if discount == 1 else (0.0, 0.0)
    if discount == 1 and cost <= 0:
        return np.inf
    done = 0
    while done < MAX_SWEEPS:
        change = improve(rows, discount, values, policy, order, 0.0)
        low, high = _extremes(values)
        noise = ROUNDING * max(-low, high)
        if discount < 1:
            horizon = 1 / (1 - discount)
        else:  # every further step costs, so a state's value limits how many can follow it
            horizon = max(1.0, (prize + cost - low) / (cost - change)) if change < cost else np.inf
        error = (discount * change + noise) * horizon
        if error <= tolerance or change <= noise:
            return error
        done += 1
        for _ in range(sweeps):
            done += 1
            change = evaluate(rows, discount, values, policy, order)
            if change * horizon <= tolerance / 2 or change <= noise:
                break
    return np.inf


@kernel
def iterate_endless(rows: Rows, discount: float, values: Floats, policy: Ints, sweeps: int, tolerance: float) -> float:
    """`iterate` for an MDP in which nothing terminates, where a much earlier stop is safe.

    There, V* − TV lies between γ/(1−γ) times the least and the greatest entry of TV − V (MacQueen's
    bounds). That span shrinks as fast as the chain forgets its start, however near to 1 the discount is.
    """
    reach = discount / (1 - discount)
    old, new = values, np.empty_like(values)
    lead = np.zeros(len(values))  # each state's action is best by at least this much
    seen = values.copy()  # the values for which `lead` holds
    done = 0
    while done < MAX_SWEEPS:
        low, high = _changes(old, seen)
        seen[:] = old
        _improve_doubtful(rows, discount, old, new, policy, lead, discount * (high - low))
        low, high = _changes(new, old)
        old, new = new, old
        least, most = _extremes(old)
        shift = reach * (low + high) / 2
        noise = ROUNDING * max(-least, most, abs(shift))
        error = reach * (high - low) + noise / (1 - discount)
        if error <= tolerance or high - low <= noise:
            values[:] = old + shift
            return error
        done += 1
        for _ in range(sweeps):
            done += 1
            for s in range(len(values)):
                new[s] = action_value(rows, discount, old, s, policy[s])
            low, high = _changes(new, old)
            old, new = new, old
            if reach * (high - low) <= tolerance or high - low <= noise:
                break
    values[:] = old
    return np.inf


@kernel
def _improve_doubtful(
    rows: Rows, discount: float, old: Floats, new: Floats, policy: Ints, lead: Floats, drift: float
) -> None:
    """One improvement sweep that compares actions only where `drift` may have used up the best one's lead."""
    for s in range(len(old)):
        lead[s] -= drift
        best = action_value(rows, discount, old, s, policy[s])
        if lead[s] <= 0:
            second, kept = -np.inf, policy[s]
            choice = kept
            for a in range(rows.payoff.shape[1]):
                if a != kept:
                    q = action_value(rows, discount, old, s, a)
                    choice = a if q > best else choice
                    second, best = max(second, min(q, best)), max(q, best)
            policy[s], lead[s] = choice, best - second
        new[s] = best


@kernel
def first_guess(rows: Rows, discount: float, order: Ints) -> tuple[Floats, Ints]:
    """A cold start: one sweep in which successors not yet visited are taken to be worth the state itself."""
    values, policy = np.zeros(len(order)), np.zeros(len(order), INDEX)
    visited = np.zeros(len(order))
    for s in order:
        best = -np.inf
        for a in range(rows.payoff.shape[1]):
            unknown = 0.0
            for i in range(rows.begin[s, a], rows.end[s, a]):
                unknown += rows.carry[i] * (1 - visited[rows.successor[i]])
            q = action_value(rows, discount, values, s, a) / max(1 - discount * unknown, 1e-3)
            if q > best:
                best, policy[s] = q, a
        values[s], visited[s] = best, 1
    return values, policy


@kernel
def _cost_and_prize(rows: Rows) -> tuple[float, float]:
    """c and M such that each step is worth at most −c if the episode goes on and M if it ends."""
    payoff, ending = rows.payoff.ravel(), np.ones(rows.payoff.size)
    for pair, (begin, end) in enumerate(zip(rows.begin.flat, rows.end.flat)):  # noqa: B905
        for i in range(begin, end):
            ending[pair] -= rows.carry[i]
    may_end = ending > 1e-9
    cost = 1.0 if may_end.all() else -payoff[~may_end].max()
    if not may_end.any() or cost == np.inf:
        return 0.0, 0.0
    return cost, ((payoff + cost * (1 - ending))[may_end] / ending[may_end]).max()


@kernel
def _extremes(values: Floats) -> tuple[float, float]:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


@kernel
def _changes(new: Floats, old: Floats) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for s in range(len(new)):
        low, high = min(low, new[s] - old[s]), max(high, new[s] - old[s])
    return low, high
