"""What one step of a run holds, as NumPy arrays with an entry for each lane."""

from typing import NamedTuple

import numpy as np

from mdp_core.support.arrays import Floats, Ints

# The types of these arrays on the wire.
INT = np.dtype("<i4")
FLOAT = np.dtype("<f8")
OUTCOME_CODE = np.dtype("u1")  # a one-byte varint

NO_STATE = -1
NO_ACTION = -1

# The values of the proto's Outcome.
RUNNING = 1
TERMINATED = 2
TRUNCATED = 3
IDLE = 4

_NO_LANES = np.empty(0, np.intp)


class Reply(NamedTuple):
    """A StepResponse."""

    sequence: int
    states: Ints
    rewards: Floats
    outcomes: Ints
    current_states: Ints


class History(NamedTuple):
    """One step, with an entry for each lane in every field. In a History message, fields are steps × lanes."""

    from_states: Ints
    actions: Ints
    states: Ints
    rewards: Floats
    outcomes: Ints


def ended_lanes(outcomes: Ints) -> Ints:
    """The lanes whose episodes ended in this step."""
    codes = outcomes.tobytes()  # most steps end nothing, and searching bytes is quicker than any call of NumPy
    if TERMINATED not in codes and TRUNCATED not in codes:
        return _NO_LANES
    return ((outcomes == TERMINATED) | (outcomes == TRUNCATED)).nonzero()[0]
