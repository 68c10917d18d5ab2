"""Which drawn cities are kept. Most are not, so this test takes much of the time of a draw."""

import numpy as np

from mdp_core.mdp import MDP, Rows
from mdp_core.planners.bellman import action_value
from mdp_core.support.jit import kernel

# Returns as shares of a calm, straight flight's. Narrow bands keep the seeds alike in difficulty.
LEAST_BEST_SHARE = 0.6  # which also keeps the far delivery the better one
MOST_BEST_SHARE = 0.85
MOST_BLIND_SHARE = -0.1  # for repeating one action: no delivery can be drifted into


def is_fair(mdp: MDP, start: int, max_steps: int, calm: float, may_be_calm: bool) -> bool:
    """`calm` is the return of a calm, straight flight. `may_be_calm` lifts the upper bound on the best return."""

    def share(first_action: int, last_action: int) -> float:
        return _best_return(mdp.rows, mdp.discount, max_steps, start, first_action, last_action) / calm

    if any(share(action, action) > MOST_BLIND_SHARE for action in range(mdp.action_count)):
        return False
    best = share(0, mdp.action_count - 1)
    return best >= LEAST_BEST_SHARE and (best <= MOST_BEST_SHARE or may_be_calm)


@kernel
def _best_return(rows: Rows, discount: float, steps: int, start: int, first_action: int, last_action: int) -> float:
    """By backward induction, with only those actions and over only the states that they can reach."""
    states = len(rows.begin)
    reached = np.full(states, start)
    is_reached = np.zeros(states, np.bool_)
    is_reached[start] = True
    found = 1
    for place in range(states):
        if place == found:
            break
        # A grid's rows lie one after another, so this covers the outcomes of all those actions.
        for i in range(rows.begin[reached[place], first_action], rows.end[reached[place], last_action]):
            if rows.continue_probability[i] > 0 and not is_reached[rows.successor[i]]:
                is_reached[rows.successor[i]] = True
                reached[found] = rows.successor[i]
                found += 1
    old = np.zeros(states)
    new = np.zeros(states)
    for _ in range(steps):
        settled = True
        for s in reached[:found]:
            best = -np.inf
            for a in range(first_action, last_action + 1):
                best = max(best, action_value(rows, discount, old, s, a))
            new[s] = best
            settled &= best == old[s]
        old, new = new, old
        if settled:
            break
    return float(old[start])
