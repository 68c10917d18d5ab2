"""The hopeful model: real tries, plus imagined ones for what may not have happened yet. `estimate.py` has the sums."""

from typing import Any

import numpy as np

from agent_client.agents.optimism.belief import MOVES, belief_about
from agent_client.agents.optimism.estimate import add_hope, count_real_tries, mix_in_moves
from agent_client.agents.optimism.moves import Moves
from agent_client.agents.optimism.survey import Survey
from agent_client.model import Model
from agent_client.model_storage import grown
from mdp_core.mdp import Rows, row_bounds, row_entries
from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import kernel

PAIR = np.dtype(
    [
        ("begin", "u4"),  # its outcomes lie from begin up to end. An untried pair has none.
        ("end", "u4"),
        ("to_cap", "f8"),  # the chance of a new outcome that is worth the cap
        ("to_average", "f8"),  # the chance of a new outcome that leads to an average state
        ("reward", "f8"),  # the mean reward
        ("ending", "f8"),  # the share of its tries that ended the episode
        ("chance_error", "f8"),  # the variance of Q from its chances, as a share of the variance of r + γV(s′)
        ("reward_error", "f8"),  # the variance of Q from its rewards
    ]
)
OUTCOME = np.dtype([("probability", "f8"), ("reward", "f8"), ("successor", "u4"), ("terminated", "?")], align=True)


class HopefulModel:
    """The MDP that `optimistic-adp` plans with. `pairs` is by state and action, and points into `outcomes`."""

    def __init__(self, states: int, action_count: int) -> None:
        self.pairs: Records = np.zeros((states, action_count), PAIR)
        self.outcomes: Records = np.zeros(0, OUTCOME)
        self._used = 0
        self._shared: tuple[
            Floats, Floats, float, tuple[Any, ...]
        ]  # what `_rebuild` takes from the moves and the survey

    def rebuild_all(self, model: Model, moves: Moves, survey: Survey) -> None:
        """Takes on new moves and a new survey, and estimates every state afresh, which closes the gaps between rows."""
        typical_share = moves.typical_share if survey.sharing else 0.0
        self._shared = (moves.set_chances, moves.log_set_chances, typical_share, tuple(survey))
        self.pairs["begin"] = self.pairs["end"] = self._used = 0
        self.rebuild(0, len(model.numbers), model)

    def rebuild(self, first: int, end: int, model: Model) -> None:
        """Estimates the states from `first` up to `end` afresh."""
        counted = model.outcomes
        room = self._used + len(counted) + (end - first) * model.action_count * MOVES
        if room > len(self.outcomes):
            self.outcomes = grown(self.outcomes[: self._used], 2 * room)
        rows = model.rows
        counts = (rows.begin, rows.end, rows.successor, counted, model.tries)
        self._used = _rebuild(first, end, *counts, *self._shared, self.pairs, self.outcomes, self._used)

    def without_hope(self, states: int) -> Rows:
        """The estimate alone, for the planners: each pair's known outcomes, with chances that sum to 1."""
        pairs = self.pairs[:states]
        state, action, place = row_entries(pairs["begin"], pairs["end"])
        outcomes = self.outcomes[place]
        probability = outcomes["probability"]
        expected_reward = np.zeros(pairs.shape)
        np.add.at(expected_reward, (state, action), probability * outcomes["reward"])
        begin, end = row_bounds(pairs["end"] - pairs["begin"])
        successor = outcomes["successor"].copy()
        return Rows(begin, end, successor, probability * ~outcomes["terminated"], expected_reward)


@kernel
def _rebuild(
    first_state: int,
    end_state: int,
    begin: Ints,
    end: Ints,
    successor: Ints,
    counted: Records,
    tries: Floats,
    set_chances: Floats,
    log_set_chances: Floats,
    typical_share: float,
    numbers: tuple[Any, ...],
    pairs: Records,
    outcomes: Records,
    used: int,
) -> int:
    """Returns how many places of `outcomes` are then in use."""
    survey = Survey(*numbers)
    for s in range(first_state, end_state):
        belief = belief_about(s, begin, end, successor, counted, tries, log_set_chances, typical_share)
        for a in range(tries.shape[1]):
            n = tries[s, a]
            if n == 0:
                continue
            pair = pairs[s, a]
            first: Any = np.int64(begin[s, a])
            own: Any = np.int64(end[s, a]) - first
            size = max(own, len(belief.outcomes))
            if size > pair["end"] - pair["begin"]:  # the row has outgrown its place
                pair["begin"] = used
                used += size
            pair["end"] = pair["begin"] + size
            row = outcomes[pair["begin"] : pair["end"]]

            count_real_tries(pair, row, counted[first : first + own], successor[first : first + own], n, survey)
            unseen = mix_in_moves(pair, row, a, first, own, n, belief, set_chances, survey)
            is_blocked = own == 1 and successor[first] == s
            add_hope(pair, n, unseen, is_blocked, survey)
    return used
