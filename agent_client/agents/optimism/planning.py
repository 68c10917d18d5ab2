"""Planning a little at a time, so that a step costs no more in a large world than in a small one.

It backs up the states that the policy reaches next, until their values settle, as in real-time dynamic programming.
It also backs up a few other states in turn, so that good news reaches them all.
"""

from typing import Any

import numpy as np

from agent_client.agents.optimism.backup import PLAN, back_up
from agent_client.agents.optimism.hopeful_model import HopefulModel
from agent_client.agents.optimism.survey import Survey
from agent_client.model_storage import grown
from mdp_core.support.arrays import Bools, Floats, Ints, Records
from mdp_core.support.jit import kernel

WORK_PER_STEP = 600  # action values that each step may compute, on average
MOST_SAVED_WORK = 400_000
NEARBY_STATES = 10  # in the first round
WIDENING = 1.4  # of each further round: values that are slow to settle, as in a dead end, are wrong far around
MOST_NEARBY_STATES = 256
LIKELY = 0.03  # the least chance of an outcome that is followed
STATES_IN_TURN = 8
BACKUPS_PER_SURVEY = 2000
TOLERANCE = 3e-4  # as a share of the cap


class Planning:
    """Keeps a learner's values and policy close to the best for its hopeful model, by changing them in place."""

    def __init__(self, hopeful: HopefulModel) -> None:
        self._hopeful = hopeful
        self._progress = np.zeros(1, PLAN)
        self._plan["work_left"] = MOST_SAVED_WORK
        self._version = 1  # it rises whenever the model changes
        self._settled_at = np.zeros(0, np.int64)  # for each state, the version for which its action is known
        self._is_nearby = np.zeros(0, np.bool_)  # for each state, and all false between rounds
        self._steps = 0

    @property
    def _plan(self) -> Any:
        """The one record of `_progress`. It is a view, which a copy of the learner could not keep."""
        return self._progress[0]

    def note_change(self, s: int, values: Floats, policy: Ints) -> None:
        """Backs up a state whose model has changed. Any other state may now need planning again."""
        _sweep(self._progress, self._hopeful.pairs, self._hopeful.outcomes, values, policy, s, s + 1, 1)
        self._version += 1

    def note_new_state(self) -> None:
        """One more state has been acted in, and counts towards the average."""
        self._progress["acted_in"][0] += 1

    def sweep(self, survey: Survey, values: Floats, policy: Ints) -> None:
        """Takes on a new survey, and backs up every state: many times in a small world, and twice in a large one."""
        for field in ("discount", "cap", "bonus"):
            self._plan[field] = getattr(survey, field)
        self._plan["shortfall"] = np.sum(survey.cap - values)
        work_left = self._plan["work_left"]
        arrays = (self._progress, self._hopeful.pairs, self._hopeful.outcomes, values, policy)
        _sweep(*arrays, 0, len(values), max(BACKUPS_PER_SURVEY // len(values), 2))
        self._plan["work_left"] = work_left  # surveys are so rare that their work need not be counted
        self._version += 1

    def settle(self, s: int, values: Floats, policy: Ints, states: int, steps: int) -> None:
        """Brings π(s) up to date, as far as the work earned in `steps` steps allows."""
        if states > len(self._settled_at):
            self._settled_at = grown(self._settled_at, states)
            self._is_nearby = grown(self._is_nearby, states)
        if self._settled_at.item(s) != self._version:
            arrays = (self._progress, self._hopeful.pairs, self._hopeful.outcomes, values, policy, self._settled_at)
            _plan_from(*arrays, self._is_nearby, states, s, steps - self._steps, self._version)
            self._steps = steps


@kernel
def _sweep(
    progress: Records,
    pairs: Records,
    outcomes: Records,
    values: Floats,
    policy: Ints,
    first: int,
    end: int,
    sweeps: int,
) -> None:
    """Backs up the states from `first` up to `end`, until they settle or `sweeps` times."""
    plan = progress[0]
    for _ in range(sweeps):
        change = 0.0
        for s in range(end - 1, first - 1, -1):  # backwards, since later states tend to follow earlier ones
            change = max(change, back_up(plan, pairs, outcomes, values, policy, s))
        if change < TOLERANCE * plan["cap"]:
            return


@kernel
def _plan_from(
    progress: Records,
    pairs: Records,
    outcomes: Records,
    values: Floats,
    policy: Ints,
    settled_at: Ints,
    is_nearby: Bools,
    states: int,
    start: int,
    steps: int,
    version: int,
) -> None:
    """Backs up a few states in turn, then those near `start`, outwards and back, until they settle or work runs out."""
    plan = progress[0]
    plan["work_left"] = min(plan["work_left"] + WORK_PER_STEP * steps, MOST_SAVED_WORK)
    if plan["work_left"] > 0:
        for _ in range(min(STATES_IN_TURN, states)):
            plan["turn"] = (plan["turn"] or states) - 1
            back_up(plan, pairs, outcomes, values, policy, plan["turn"])
    back_up(plan, pairs, outcomes, values, policy, start)

    nearby = np.empty(MOST_NEARBY_STATES, np.int64)
    nearby[0] = start
    limit = float(NEARBY_STATES)
    while plan["work_left"] > 0:
        is_nearby[start] = True
        change = 0.0
        found: Any = np.int64(1)
        done = 0
        while done < found:
            s = nearby[done]
            change = max(change, back_up(plan, pairs, outcomes, values, policy, s))
            found = _add_successors(pairs[s, policy[s]], outcomes, nearby, is_nearby, found, limit)
            done += 1
        for k in range(found - 1, -1, -1):
            change = max(change, back_up(plan, pairs, outcomes, values, policy, nearby[k]))
            is_nearby[nearby[k]] = False
        if change < TOLERANCE * plan["cap"]:
            for k in range(found // 2 + 1):  # the farther half has not looked far enough ahead
                settled_at[nearby[k]] = version
            return
        limit = min(limit * WIDENING, MOST_NEARBY_STATES)


@kernel
def _add_successors(pair: Any, outcomes: Records, nearby: Ints, is_nearby: Bools, found: int, limit: float) -> int:
    """Adds the pair's likely successors to the first `found` of `nearby`, and returns how many there are then."""
    for i in range(pair["begin"], pair["end"]):
        successor = outcomes[i]["successor"]
        is_likely = outcomes[i]["probability"] > LIKELY and not outcomes[i]["terminated"]
        if is_likely and found < limit and not is_nearby[successor]:
            is_nearby[successor] = True
            nearby[found] = successor
            found += 1
    return found
