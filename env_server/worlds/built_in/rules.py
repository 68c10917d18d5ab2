"""Builds a world from the outcomes of its moves. A rule is written once for all states, as arithmetic on arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from env_server.worlds.outcome_arrays import empty_outcomes
from env_server.worlds.world import World, starting_in
from mdp_core.mdp import INDEX
from mdp_core.support.arrays import Bools, Floats, Ints
from mdp_core.support.jit import kernel

# The families that are built from rules all have four actions and this discount, so that `mix` can combine them.
ACTION_COUNT = 4
DISCOUNT = 0.98
NOT_REACHED = -1


class Outcome(NamedTuple):
    """One thing that can follow a move. Each field is an array with an entry for each state, or one number for all.

    It does not happen in the states where its probability is 0.
    """

    probability: ArrayLike
    next_state: ArrayLike
    reward: ArrayLike


class Rules:
    """What each move does in each state, including the states that no walk from the start will reach."""

    def __init__(
        self, outcomes_by_move: Sequence[Sequence[Outcome]], state_names: Sequence[str], terminal: ArrayLike = False
    ) -> None:
        """`terminal` tells for each state whether arriving in it ends the episode."""
        shape = (len(outcomes_by_move), max(map(len, outcomes_by_move)), len(state_names))
        self._state_names = state_names
        self._terminal = np.full(len(state_names), terminal, bool)
        self._probability = np.zeros(shape)
        self._next_state = np.zeros(shape, np.int64)
        self._reward = np.zeros(shape)
        for move, outcomes in enumerate(outcomes_by_move):
            for k, outcome in enumerate(outcomes):
                self._probability[move, k] = outcome.probability
                self._next_state[move, k] = outcome.next_state
                self._reward[move, k] = outcome.reward

    def world(
        self, name: str, action_names: Sequence[str], max_steps: int, start: int = 0, moves: Ints | None = None
    ) -> World:
        """The states that can be reached from `start`, numbered in the order in which a search finds them.

        In state s, action a makes the move moves[s, a]. By default, it makes the move a.
        Terminal states that come last need no rows there.
        """
        if moves is None:
            moves = _moves_in_order(len(self._state_names))
        states = len(self._state_names)
        reached = np.full(states, start)
        number = np.full(states, NOT_REACHED)
        begin = np.empty((states, len(action_names)), INDEX)
        end = np.empty_like(begin)
        outcomes = empty_outcomes(self._probability.size)
        rules = (self._probability, self._next_state, self._reward, self._terminal)
        found, count = _breadth_first_search(moves, *rules, reached, number, begin, end, *outcomes)
        mdp = outcomes.mdp(count, begin[:found], end[:found], DISCOUNT)
        state_names = [self._state_names[state] for state in reached[:found].tolist()]
        return World(name, mdp, starting_in(0, found), max_steps, state_names, action_names)


def shuffled_moves(rng: np.random.Generator, places: int) -> Ints:
    """For each place, the move that each action makes there. No one action is then good everywhere."""
    return rng.permuted(_moves_in_order(places), axis=1)


def _moves_in_order(places: int) -> Ints:
    return np.arange(ACTION_COUNT, dtype=np.int64)[None].repeat(places, axis=0)


@kernel
def _breadth_first_search(
    moves: Ints,
    chances: Floats,
    next_states: Ints,
    rewards: Floats,
    terminal: Bools,
    reached: Ints,
    number: Ints,
    begin: Ints,
    end: Ints,
    successor: Ints,
    probability: Floats,
    reward: Floats,
    terminated: Bools,
) -> tuple[int, int]:
    """Searches from reached[0], and fills the arrays from `reached` on. `number` is each state's place in `reached`.

    Returns how many states and outcomes it has found.
    """
    actions, most_outcomes, states = chances.shape
    number[reached[0]] = 0
    found = 1
    i = 0  # the next free outcome
    for s in range(states):
        if s == found:
            break
        state = reached[s]
        for a in range(actions):
            begin[s, a] = i
            total = 0.0
            for k in range(0 if terminal[state] else most_outcomes):
                move = moves[state, a]
                if chances[move, k, state] > 0:
                    next_state = next_states[move, k, state]
                    if number[next_state] == NOT_REACHED:
                        number[next_state] = found
                        reached[found] = next_state
                        found += 1
                    successor[i] = number[next_state]
                    probability[i] = chances[move, k, state]
                    reward[i] = rewards[move, k, state]
                    terminated[i] = terminal[next_state]
                    total += probability[i]
                    i += 1
            end[s, a] = i
            for j in range(begin[s, a], i):
                probability[j] /= total  # which differs from 1 by rounding
    return found, i
