"""What an MDP's shape alone can tell: where episodes can end, and where they can idle for nothing."""

from typing import NamedTuple

import numpy as np

from mdp_core.mdp import INDEX, Rows
from mdp_core.support.arrays import Bools, Ints
from mdp_core.support.jit import inline, kernel


class Predecessors(NamedTuple):
    """For each state t, a linked list of the states that can lead on to it, in rising order.

    The list begins at link first[t], goes on from link i to following[i], and ends at link 0.
    """

    first: Ints
    following: Ints
    source: Ints
    """The state that each link names."""


@inline
def may_end(rows: Rows, s: int, a: int) -> bool:
    """Whether action a can end the episode in state s. If not, its probabilities count as summing to exactly 1."""
    ends = rows.begin[s, a] == rows.end[s, a] and rows.expected_reward[s, a] > -np.inf
    for i in range(rows.begin[s, a], rows.end[s, a]):
        ends |= rows.continue_probability[i] == 0
    return ends


@kernel
def predecessors(rows: Rows, states: int) -> Predecessors:
    """The predecessors of states 0 up to `states`, each listed once however many of its outcomes lead there."""
    most_links = 1
    for s in range(len(rows.begin)):
        for a in range(rows.begin.shape[1]):
            most_links += np.int64(rows.end[s, a] - rows.begin[s, a])  # type: ignore[assignment]
    first = np.empty(states, INDEX)
    following = np.empty(most_links, INDEX)
    source = np.empty(most_links, INDEX)
    for t in range(states):
        first[t] = 0
    source[0] = len(rows.begin)  # no state
    link = INDEX(0)
    for s in range(len(rows.begin) - 1, -1, -1):
        for a in range(rows.begin.shape[1]):
            for i in range(rows.begin[s, a], rows.end[s, a]):
                t = rows.successor[i]
                if rows.continue_probability[i] > 0 and source[first[t]] != s:
                    link = INDEX(link + 1)
                    source[link] = s
                    following[link] = first[t]
                    first[t] = link
    return Predecessors(first, following, source)


def idle_actions(rows: Rows) -> Bools:
    """The actions that pay nothing and lead only to states that have such an action too."""
    idle = rows.expected_reward == 0
    if idle.any():
        pairs = rows._replace(begin=rows.begin.reshape(-1, 1), end=rows.end.reshape(-1, 1))  # (s, a) is row s·A + a
        _drop_those_that_leave(idle, idle.sum(axis=1, dtype=np.int64), predecessors(pairs, len(idle)))
    return idle


@kernel
def _drop_those_that_leave(idle: Bools, idle_count: Ints, pairs: Predecessors) -> None:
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
        link = pairs.first[stack[size]]
        while link:
            s = pairs.source[link] // actions
            a = pairs.source[link] % actions
            link = pairs.following[link]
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
    states, actions = rows.expected_reward.shape
    before = predecessors(rows, states)
    found = also_ends.copy()
    order = np.empty(states, INDEX)
    count = 0
    for s in range(states):
        for a in range(actions):
            found[s] |= may_end(rows, s, a)
        if found[s]:
            order[count] = s
            count += 1
    expanded = 0
    while expanded < count < states:
        link = before.first[order[expanded]]
        expanded += 1
        while link:
            source = before.source[link]
            link = before.following[link]
            if not found[source]:
                found[source] = True
                order[count] = source
                count += 1
    reached = count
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
