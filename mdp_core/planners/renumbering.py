"""A copy of an MDP with its states in another order. Sweeps are several times faster when they read memory in order."""

import numpy as np

from mdp_core.mdp import INDEX, Rows, row_bounds
from mdp_core.support.arrays import Ints
from mdp_core.support.jit import kernel


def renumbered(rows: Rows, order: Ints) -> tuple[Rows, Ints]:
    """The same MDP, in which state order[k] is called k; and the new number of each state."""
    new_number = np.empty(len(order), INDEX)
    new_number[order] = np.arange(len(order), dtype=INDEX)
    begin, end = row_bounds((rows.end - rows.begin).take(order, axis=0))
    outcomes = int(end[-1, -1])
    copy = Rows(begin, end, np.empty(outcomes, INDEX), np.empty(outcomes), rows.expected_reward.take(order, axis=0))
    _copy_outcomes(rows, new_number, copy)
    return copy, new_number


@kernel
def _copy_outcomes(rows: Rows, new_number: Ints, copy: Rows) -> None:
    for s in range(len(new_number)):
        place = copy.begin[new_number[s], 0]
        for a in range(rows.begin.shape[1]):
            for i in range(rows.begin[s, a], rows.end[s, a]):
                copy.successor[place] = new_number[rows.successor[i]]
                copy.continue_probability[place] = rows.continue_probability[i]
                place = INDEX(place + 1)
