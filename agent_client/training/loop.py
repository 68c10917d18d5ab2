"""The percept-actuate loop. Every agent is trained by it, wherever its steps come from."""

from collections.abc import Callable, Sequence
from typing import Protocol

from agent_client.training.lane_agents import LaneAgents
from mdp_core.protocol.steps import History, Reply
from mdp_core.support.arrays import Ints

StepWatcher = Callable[[History], object]


class Steppable(Protocol):
    """Lanes that are stepped together: a run on a server, the record of one, or a simulator."""

    @property
    def finished(self) -> bool:
        """Whether there is no step left to take."""

    @property
    def current_states(self) -> Ints:
        """Where each lane acts next, or NO_STATE. A later step must not change this array."""

    def step(self, actions: Ints) -> Reply:
        """Takes one action in each lane."""


def run_loop(run: Steppable, agents: LaneAgents, watchers: Sequence[StepWatcher] = ()) -> None:
    """Plays to the end. Each watcher is shown each step once the agents have learned from it."""
    while not run.finished:
        states = run.current_states
        actions = agents.actuate(states)
        reply = run.step(actions)
        step = History(states, actions, reply.states, reply.rewards, reply.outcomes)
        agents.percept(step)
        agents.policy_update(step)
        for watch in watchers:
            watch(step)
