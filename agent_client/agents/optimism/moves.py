"""What is shared between states: how actions slip.

A typical state has four hidden *moves*, and each move has one outcome. Action a makes move j with a chance
M[a, j] that is the same in every typical state. Nothing says which outcome belongs to which move, so Bayes'
rule weighs every assignment. M is learned by expectation-maximisation (EM).
"""

import numpy as np

from agent_client.agents.optimism.belief import MEMBERS, MOVES, SETS, belief_about
from agent_client.model import Model
from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import kernel

FIRST_GUESS = 0.7  # the weight of "each action has a move of its own", before anything is known
GUESS_TRIES = 1.5  # what that guess is worth
STATES_TO_LEARN_FROM = 200


class Moves:
    """M, and the share of the states that follow it."""

    def __init__(self, action_count: int) -> None:
        own_move = np.eye(MOVES)[np.arange(action_count) % MOVES]
        self._guess = FIRST_GUESS * own_move + (1 - FIRST_GUESS) / MOVES
        self.typical_share = 0.5
        self._set(self._guess)

    def learn(self, model: Model) -> None:
        """One round of EM, on the states that were seen first."""
        rows = model.rows
        states = min(len(model.numbers), STATES_TO_LEARN_FROM)
        set_counts = np.zeros((model.action_count, SETS))
        counted = (rows.begin, rows.end, rows.successor, model.outcomes, model.tries)
        typical, weighed = _count_sets(states, *counted, self.log_set_chances, self.typical_share, set_counts)
        # A try that made one of a set of moves is divided among them in proportion to their chances.
        move_counts = self.chances * ((set_counts[:, 1:] / self.set_chances[:, 1:]) @ MEMBERS[1:])
        move_counts += GUESS_TRIES * self._guess
        self._set(move_counts / move_counts.sum(axis=1, keepdims=True))
        self.typical_share = min(max((typical + 0.5) / (weighed + 1), 0.01), 0.95)

    def _set(self, chances: Floats) -> None:
        self.chances = chances
        """M, by action and move."""
        self.set_chances = chances @ MEMBERS.T
        """The chance that an action makes one of a set of moves."""
        self.log_set_chances = np.log(np.maximum(self.set_chances, 1e-300))


@kernel
def _count_sets(
    states: int,
    begin: Ints,
    end: Ints,
    successor: Ints,
    outcomes: Records,
    tries: Floats,
    log_set_chances: Floats,
    typical_share: float,
    set_counts: Floats,
) -> tuple[float, int]:
    """The E step: how often each action made one of each set of moves.

    Returns the expected number of typical states, and the number of states that have been acted in.
    """
    typical = 0.0
    weighed = 0
    for s in range(states):
        belief = belief_about(s, begin, end, successor, outcomes, tries, log_set_chances, typical_share)
        typical += belief.typical
        acted_in = False
        for a in range(tries.shape[1]):
            acted_in |= tries[s, a] > 0
            for k in range(len(belief.outcomes)):
                for moves in range(SETS):
                    set_counts[a, moves] += belief.typical * belief.evidence[a, k] * belief.posterior[k, moves]
        weighed += acted_in
    return typical, weighed
