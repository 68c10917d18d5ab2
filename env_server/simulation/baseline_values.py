"""The values of optimal and of blind play, in one backward induction. Every world that is drawn needs them all."""

import numpy as np

from mdp_core.mdp import Rows
from mdp_core.support.arrays import Floats, Ints
from mdp_core.support.jit import kernel

OPTIMAL = 0
RANDOM = 1
REPEATING = 2
"""The columns of the values. Repeating action a has the column REPEATING + a."""


@kernel
def baseline_values(rows: Rows, discount: float, steps: int, first_state: Ints) -> Floats:
    """Each state's expected discounted return within `steps` steps, with a column for each policy.

    A state must offer every action or none. World w begins at first_state[w], and is solved alone, in the cache.
    """
    states, actions = rows.begin.shape
    table = np.zeros((2, states, REPEATING + actions))
    for w in range(len(first_state) - 1):
        for n in range(steps):
            old = table[n % 2]
            new = table[1 - n % 2]
            settled = True
            for s in range(first_state[w], first_state[w + 1]):
                if rows.begin[s, 0] == rows.end[s, 0]:
                    continue
                best = -np.inf
                total = 0.0
                for a in range(actions):
                    if_optimal = 0.0
                    if_random = 0.0
                    if_repeating = 0.0
                    for i in range(rows.begin[s, a], rows.end[s, a]):
                        probability = rows.continue_probability[i]
                        if_optimal += probability * old[rows.successor[i], OPTIMAL]
                        if_random += probability * old[rows.successor[i], RANDOM]
                        if_repeating += probability * old[rows.successor[i], REPEATING + a]
                    reward = rows.expected_reward[s, a]
                    best = max(best, reward + discount * if_optimal)
                    total += reward + discount * if_random
                    new[s, REPEATING + a] = reward + discount * if_repeating
                    settled &= new[s, REPEATING + a] == old[s, REPEATING + a]
                new[s, OPTIMAL] = best
                new[s, RANDOM] = total / actions
                settled &= new[s, OPTIMAL] == old[s, OPTIMAL] and new[s, RANDOM] == old[s, RANDOM]
            if settled:  # both halves of the table now hold this world's final values
                break
    final: Floats = table[steps % 2]
    return final
