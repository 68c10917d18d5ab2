"""Each name in a round's `world`: what entrants could learn of it, and what the seal keeps of it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from env_server.worlds import World
from env_server.worlds.changes import Changes
from env_server.worlds.sources import Source
from env_server.worlds.stored import pack_world
from mdp_core.formats import npz
from mdp_core.planners import finite_horizon

# A stored format: a description with the key `kind`, and some bytes.
Kept = tuple[dict[str, Any], bytes]


@dataclass(frozen=True)
class ListedWorld:
    """A fixed world or a built-in family."""

    source: Source

    @property
    def sample_seeds(self) -> range:
        """Enough to meet the most actions, states and steps that its worlds have, or nearly so."""
        return range(1)

    @property
    def is_stale(self) -> bool:
        """Whether it has used a file, other than the one that its name gives, which has changed since."""
        return False

    @cached_property
    def signatures(self) -> list[str]:
        """Of the worlds that different entrants would both meet, before any noise or scale."""
        return [signature(member.make(member.seed)) for member in self.source.members if member.seed is not None]

    def check_unchanged(self) -> None:
        """Only a user's function can change behind the seal."""

    def kept(self) -> Kept:
        if self.source.is_family:
            return {"kind": "built-in"}, b""
        return {"kind": "world"}, pack_world(self.source.members[0].draw(0, Changes()))


def pack_listed(listed: list[ListedWorld]) -> bytes:
    kept = [each.kept() for each in listed]
    arrays = {f"bytes_{n}": np.frombuffer(data, np.uint8) for n, (_, data) in enumerate(kept)}
    return npz.pack({"listed": [about for about, _ in kept]}, arrays)


def signature(world: World) -> str:
    """The same for one world in any file format, numbering or discount, since it is made of its sorted values."""
    values = finite_horizon(replace(world.mdp, discount=0.9), 100)
    rounded = np.array([float(f"{value:.8e}") for value in values[np.abs(values) > 1e-12].tolist()], "<f8")
    return hashlib.sha256(np.sort(rounded).tobytes()).hexdigest()
