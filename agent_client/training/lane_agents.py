"""Turns a step's arrays, with an entry for each lane, into calls of agents with plain numbers."""

from collections.abc import Sequence

import numpy as np

from agent_client.agent import Agent, checked_action, implements
from mdp_core.protocol.steps import IDLE, INT, NO_ACTION, NO_STATE, TERMINATED, History, ended_lanes
from mdp_core.support.arrays import Ints


class LaneAgents:
    """The agents of a run, all of one class: one for each lane, or one that the lanes share."""

    def __init__(self, agents: Sequence[Agent], lanes: int, name: str = "") -> None:
        """`name` is for messages. It is the agents' class's, unless they only pass their calls on."""
        self.agents = list(agents)
        self._by_lane = self.agents * (lanes // len(agents))
        kind = type(agents[0])
        self._action_count = agents[0].task.action_count
        self._source = f"{name or kind.__name__}.actuate returned"
        self._perceives = implements(kind, "percept")
        self._updates = implements(kind, "policy_update")
        # Only the class's own batch form will do: an inherited one would bypass an overridden `actuate`.
        self._acts_in_batches = lanes > len(agents) and "actuate_batch" in vars(kind)

    def actuate(self, states: Ints) -> Ints:
        """An action for each lane, or NO_ACTION for one that has finished."""
        if self._acts_in_batches:
            return np.where(states == NO_STATE, NO_ACTION, self.agents[0].actuate_batch(states))
        actions = [
            NO_ACTION if state == NO_STATE else checked_action(agent.actuate(state), self._action_count, self._source)
            for agent, state in zip(self._by_lane, states.tolist(), strict=True)
        ]
        return np.array(actions, INT)

    def percept(self, step: History) -> None:
        """Shows each lane that moved to its agent."""
        if self._perceives:
            lanes = zip(self._by_lane, *[column.tolist() for column in step], strict=True)
            for agent, state, action, next_state, reward, outcome in lanes:
                if outcome != IDLE:
                    agent.percept(state, action, reward, next_state, outcome == TERMINATED)

    def policy_update(self, step: History) -> None:
        """Tells the agent of each lane whose episode has ended in this step."""
        if self._updates:
            for lane in ended_lanes(step.outcomes).tolist():
                self._by_lane[lane].policy_update()
