"""Room for the outcomes that a compiled loop lists. Making arrays inside the loop would slow its compiling."""

from typing import NamedTuple

import numpy as np

from mdp_core.mdp import INDEX, MDP
from mdp_core.support.arrays import Bools, Floats, Ints


class OutcomeArrays(NamedTuple):
    """The four flat arrays of an `MDP`."""

    successor: Ints
    probability: Floats
    reward: Floats
    terminated: Bools

    def mdp(self, count: int, begin: Ints, end: Ints, discount: float) -> MDP:
        """From the first `count` outcomes."""
        successor, probability, reward, terminated = self
        return MDP(begin, end, successor[:count], probability[:count], reward[:count], terminated[:count], discount)


def empty_outcomes(most: int) -> OutcomeArrays:
    return OutcomeArrays(np.empty(most, INDEX), np.empty(most), np.empty(most), np.empty(most, bool))
