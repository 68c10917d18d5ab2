"""What an MDP's shape alone can tell: where episodes can end, and where they can idle for nothing."""

import numpy as np

from mdp_core.mdp import INDEX, Rows
from mdp_core.support.arrays import Bools, Ints
from mdp_core.support.jit import inline, kernel


@inline
def may_end(rows: Rows, s: int, a: int) -> bool:
    """Whether action a can end the episode in state s. If not, its probabilities count as summing to exactly 1."""
    ends = rows.begin[s, a] == rows.end[s, a] and rows.expected_reward[s, a] > -np.inf
    for i in range(rows.begin[s, a], rows.end[s, a]):
        ends |= rows.continue_probability[i] == 0
    return ends


@kernel
def predecessors(rows: Rows) -> tuple[Ints, Ints]:
    """The pairs s·A + a that can lead on to state t are pairs[first[t]:first[t + 1]]. A counting sort."""
    states, actions = rows.expected_reward.shape
    first = np.empty(states + 2, INDEX)
    for t in range(states + 2):
        first[t] = 0
    for s in range(states):
        for a in range(actions):
            for i in range(rows.begin[s, a], rows.end[s, a]):
                first[rows.successor[i] + 2] += rows.continue_probability[i] > 0
    for t in range(1, states + 2):
        first[t] += first[t - 1]
    pairs = np.empty(np.int64(first[states + 1]), INDEX)
    for s in range(states):
        for a in range(actions):
            for i in range(rows.begin[s, a], rows.end[s, a]):
                if rows.continue_probability[i] > 0:
                    pairs[first[rows.successor[i] + 1]] = s * actions + a
                    first[rows.successor[i] + 1] += 1
    return first, pairs


def idle_actions(rows: Rows) -> Bools:
    """The actions that pay nothing and lead only to states that have such an action too."""
    idle = rows.expected_reward == 0
    if idle.any():
        _drop_those_that_leave(idle, idle.sum(axis=1, dtype=np.int64), *predecessors(rows))
    return idle


@kernel
def _drop_those_that_leave(idle: Bools, idle_count: Ints, first: Ints, pairs: Ints) -> None:
    """Unmarks each action that can lead to a state with no idle action, until there is none."""
    states, actions = idle.shape
    stack = np.empty(states, INDEX)
    size = 0
    for s in range(states):
        if idle_count[s] == 0:
            stack[size] = s
            size += 1
    while size:
        size -= 1
        t = stack[size]
        for i in range(first[t], first[t + 1]):
            s = pairs[i] // actions
            a = pairs[i] % actions
            if idle[s, a]:
                idle[s, a] = False
                idle_count[s] -= 1
                if idle_count[s] == 0:
                    stack[size] = s
                    size += 1


def all_can_end(rows: Rows) -> bool:
    """Whether every state can reach an ending."""
    order, reached = outward(rows, np.zeros(len(rows.begin), np.bool_))
    return reached == len(order)


@kernel
def outward(rows: Rows, also_ends: Bools) -> tuple[Ints, int]:
    """All states, nearest to an ending first, and how many of them can reach one at all. Breadth first."""
    first, pairs = predecessors(rows)
    found = also_ends.copy()
    states, actions = rows.expected_reward.shape
    order = np.empty(states, INDEX)
    count = 0
    for s in range(states):
        for a in range(actions):
            found[s] |= may_end(rows, s, a)
        if found[s]:
            order[count] = s
            count += 1
    reached = 0
    while reached < count:
        t = order[reached]
        reached += 1
        for i in range(first[t], first[t + 1]):
            source = pairs[i] // INDEX(actions)
            if not found[source]:
                found[source] = True
                order[count] = source
                count += 1
    for s in range(states):
        if not found[s]:
            order[count] = s
            count += 1
    return order, reached


@kernel
def ending_policy(rows: Rows, order: Ints, idle: Bools) -> Ints:
    """A policy whose total reward is finite: idle where that is free, else head for an ending."""
    policy = np.empty(len(order), INDEX)
    rank = np.empty(len(order), INDEX)
    for place in range(len(order)):
        rank[order[place]] = place
    for s in range(len(order)):
        best = -np.inf
        for a in range(rows.expected_reward.shape[1]):
            progress = 1.0 if may_end(rows, s, a) else 0.0
            ends = progress > 0
            for i in range(rows.begin[s, a], rows.end[s, a]):
                nearer = rank[rows.successor[i]] < rank[s]
                if nearer and not ends:
                    progress += rows.continue_probability[i]
                elif ends and not nearer:
                    progress -= rows.continue_probability[i]
            if idle[s, a]:
                progress = 2.0
            if progress > best and rows.expected_reward[s, a] > -np.inf:
                best = progress
                policy[s] = a
    return policy
