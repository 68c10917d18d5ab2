"""Resuming a contest run: a new agent goes through the past steps, in the same loop and with the same calls.

An unchanged agent chooses the same actions again, and so ends up exactly as it was. One that was edited, or has a
source of chance that we cannot seed, may choose others. It is then told the action that was really taken.
"""

import traceback
from collections.abc import Callable

from agent_client.agent import Agent, checked_action
from agent_client.training.last_action import LastAction
from agent_client.training.record import RecordedRun


class ResumingAgent(Agent):
    """Passes each call on to one lane's real agent, but takes the recorded actions for as long as there are any.

    While the real agent chooses as recorded, its errors are its own and are raised. Once it has been told of an action
    that it did not choose, they may be the replay's doing, up to the end of the interrupted episode. Such an error
    must not keep the run from going on: `replace` is told the lane and the error, and returns a new agent.
    """

    def __init__(self, agent: Agent, record: RecordedRun, lane: int, replace: Callable[[int, str], Agent]) -> None:
        self.task = agent.task
        self.other_choices = 0
        """How many times the agent chose an action other than the recorded one."""
        self.raises_errors = True
        self._agent = agent
        self._record = record
        self._lane = lane
        self._replace = replace
        self._last_action = LastAction(agent)
        self._source = f"{type(agent).__name__}.actuate returned"
        self._is_live = False
        self._chose_this_step = True
        self._failure = ""  # after one, the agent gets no more calls

    def actuate(self, state: int) -> int:
        if self._record.finished:
            return self._actuate_live(state)
        taken = self._record.action_taken(self._lane)
        self._pass_on(self._actuate_again, state, taken)
        return taken

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        had_failed = bool(self._failure)
        self._pass_on(self._agent.percept, state, action, reward, next_state, terminated)
        if not (had_failed or self._chose_this_step):
            self._failure = ""  # an agent that cannot learn from an action it did not choose only misses this step

    def policy_update(self) -> None:
        self._pass_on(self._agent.policy_update)
        if self._is_live:
            self.raises_errors = True

    def _actuate_again(self, state: int, taken: int) -> None:
        chosen = checked_action(self._agent.actuate(state), self.task.action_count, self._source)
        self._last_action.after_actuate(state, chosen, taken)
        self._chose_this_step = chosen == taken
        if chosen != taken:
            self.other_choices += 1
            self.raises_errors = False

    def _actuate_live(self, state: int) -> int:
        self._is_live = True
        self._chose_this_step = True
        if self._failure:  # an agent that stopped halfway through a method cannot be trusted to go on
            self._agent = self._replace(self._lane, self._failure)
            self._failure = ""
            self.raises_errors = True
        return checked_action(self._agent.actuate(state), self.task.action_count, self._source)

    def _pass_on(self, method: Callable[..., None], *arguments: object) -> None:
        if self._failure:
            return
        try:
            method(*arguments)
        except Exception as error:
            if self.raises_errors or isinstance(error, NameError):  # no replay causes a misspelt name
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            self._failure = f"{error!r} at {place.filename}, line {place.lineno}"
