"""Keeps a judged run's actions, from which everything else about it can be replayed."""

import numpy as np

from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.simulator import Simulator
from mdp_core.protocol.steps import INT
from mdp_core.support.arrays import Ints


class RecordingSimulator(Simulator):
    """An observer could do this too, but the server would then describe each step in full, at twice the cost."""

    def __init__(self, masked: MaskedWorlds, rng_states: Ints, episodes: int) -> None:
        super().__init__(masked, rng_states, episodes)
        self._recorded = bytearray()

    def step(self, actions: Ints) -> bool:
        if moved := super().step(actions):
            self._recorded += actions.tobytes()
        return moved

    @property
    def actions(self) -> Ints:
        """Shaped steps × lanes."""
        return np.frombuffer(bytes(self._recorded), INT).reshape(-1, len(self.lanes))
