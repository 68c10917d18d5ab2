"""A run's secret worlds, labels and luck. They are stored whole, so no upgrade can change a run."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from env_server.server.run import Run
from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.simulator import Simulator
from env_server.watch.debrief.legends import Legend, unmasked_world
from env_server.worlds import World
from env_server.worlds.stored import mdp_arrays, mdp_from_arrays
from mdp_core.formats import npz
from mdp_core.support.arrays import Ints


class SecretWorlds(NamedTuple):
    """All that decides what a run's actions lead to."""

    masked: MaskedWorlds
    rng_states: Ints
    legends: list[Legend]

    def simulator(self, episodes: int) -> Simulator:
        return Simulator(self.masked, self.rng_states, episodes)

    def new_run(self, run_id: str, episodes: int) -> Run:
        """For a server, which holds the runs of a whole class in its memory."""
        return Run(run_id, Simulator(_compact(self.masked), self.rng_states, episodes))

    def unmasked(self, w: int) -> World:
        """World number w, with its own numbering of actions, as agents play it."""
        return unmasked_world(self.masked, w, self.legends[w])

    # The keys in `pack` and `unpack` are the stored format. They stay as they are when a field is renamed.
    def pack(self) -> bytes:
        masked = self.masked
        mdp = masked.mdp
        header = {
            "state_bound": masked.state_bound,
            "max_steps": masked.max_steps,
            "labels_id": masked.labels_id,
            "discount": mdp.discount,
            "legends": self.legends,
        }
        arrays = {
            **mdp_arrays(mdp),
            "first_state": masked.first_state,
            "start": masked.start,
            "label": masked.label,
            "true_action": masked.true_action,
            "family": masked.family,
            "luck": self.rng_states,
        }
        return npz.pack(header, arrays)

    @classmethod
    def unpack(cls, data: bytes) -> "SecretWorlds":
        """Raises ValueError or KeyError if the archive is damaged."""
        header, arrays = npz.unpack(data)
        masked = MaskedWorlds(
            mdp=mdp_from_arrays(arrays, header["discount"]),
            first_state=arrays["first_state"],
            start=arrays["start"],
            label=arrays["label"],
            true_action=arrays["true_action"],
            state_bound=header["state_bound"],
            max_steps=header["max_steps"],
            labels_id=header["labels_id"],
            family=arrays.get("family", np.zeros(len(header["legends"]), int)),  # store format 1 had no mixtures
        )
        return cls(masked, arrays["luck"], header["legends"])


def _compact(masked: MaskedWorlds) -> MaskedWorlds:
    """With two bytes for each index, if that is enough."""
    mdp = masked.mdp
    if max(len(mdp.successor), mdp.state_count) > np.iinfo(np.uint16).max:
        return masked
    begin, end, successor = (indices.astype(np.uint16) for indices in (mdp.begin, mdp.end, mdp.successor))
    return replace(masked, mdp=replace(mdp, begin=begin, end=end, successor=successor))
