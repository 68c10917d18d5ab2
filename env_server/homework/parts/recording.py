"""Keeps a judged run's actions, from which everything else about it can be replayed."""

from env_server.evaluation.observers import ActionLog
from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.simulator import Simulator
from mdp_core.support.arrays import Ints


class RecordingSimulator(Simulator):
    """An observer could do this too, but the server would then describe each step in full, at twice the cost."""

    def __init__(self, masked: MaskedWorlds, rng_states: Ints, episodes: int) -> None:
        super().__init__(masked, rng_states, episodes)
        self.log = ActionLog(self)

    def step(self, actions: Ints) -> bool:
        if moved := super().step(actions):
            self.log.add(actions)
        return moved
