"""A policy's chain with its rows side by side, so that an evaluation sweep reads nothing of the other actions."""

import numpy as np

from mdp_core.mdp import INDEX, Rows
from mdp_core.support.jit import inline, kernel


@kernel
def empty_chain(rows: Rows) -> Rows:
    """Each state has room for its longest row, but offers no action until `set_action` gives it one."""
    states, actions = rows.begin.shape
    # Transposed, a column is indexed without a multiplication, which makes sweeps a tenth faster.
    begin = np.empty((1, states), INDEX).T
    end = np.empty((1, states), INDEX).T
    expected_reward = np.empty((1, states)).T
    room = 0
    for s in range(states):
        begin[s, 0] = room
        end[s, 0] = room
        expected_reward[s, 0] = -np.inf
        longest = INDEX(0)
        for a in range(actions):
            longest = max(longest, INDEX(rows.end[s, a] - rows.begin[s, a]))
        room += np.int64(longest)  # type: ignore[assignment]
    return Rows(begin, end, np.empty(room, INDEX), np.empty(room), expected_reward)


@inline
def has_action(chain: Rows, s: int) -> bool:
    return bool(chain.expected_reward[s, 0] > -np.inf)


@inline
def set_action(chain: Rows, rows: Rows, s: int, a: int) -> None:
    """Makes the chain follow action a in state s."""
    place = chain.begin[s, 0]
    for i in range(rows.begin[s, a], rows.end[s, a]):
        chain.successor[place] = rows.successor[i]
        chain.continue_probability[place] = rows.continue_probability[i]
        place = INDEX(place + 1)
    chain.end[s, 0] = place
    chain.expected_reward[s, 0] = rows.expected_reward[s, a]
