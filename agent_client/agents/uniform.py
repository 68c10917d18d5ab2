"""The agent that learns nothing: the floor for every comparison."""

from agent_client.agent import Agent
from mdp_core.support.arrays import Ints


class Random(Agent):
    """Takes every action with the same probability."""

    mixes_lanes = True

    def actuate(self, state: int) -> int:
        return int(self.rng.random() * self.task.action_count)

    def actuate_batch(self, states: Ints) -> Ints:
        return (self.rng.random(len(states)) * self.task.action_count).astype(states.dtype)
