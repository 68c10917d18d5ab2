"""The lanes of a run share one `Task`, so their worlds must agree in actions, discount and step limit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from env_server.worlds.world import World


class Terms(NamedTuple):
    """What an agent is told about every world of a run."""

    action_count: int
    discount: float
    max_steps: int

    @classmethod
    def of(cls, world: World) -> "Terms":
        return cls(world.mdp.action_count, world.mdp.discount, world.max_steps)

    @classmethod
    def covering(cls, several: Sequence["Terms"]) -> "Terms":
        """The most actions, the highest discount and the longest step limit, so that no world loses anything."""
        return cls(
            max(terms.action_count for terms in several),
            max(terms.discount for terms in several),
            max(terms.max_steps for terms in several),
        )

    def covers(self, world: World) -> bool:
        return all(its <= own for its, own in zip(Terms.of(world), self, strict=True))

    def imposed_on(self, world: World) -> World:
        if world.mdp.action_count < self.action_count:
            world = _with_repeated_actions(world, self.action_count)
        return world.overriding(self.discount, self.max_steps)


def _with_repeated_actions(world: World, count: int) -> World:
    """The added actions repeat the world's own, in turn."""
    own_count = world.mdp.action_count
    repeated = np.arange(count) % own_count
    names = [world.action_name(action) for action in range(own_count)]
    names += [f"{names[action % own_count]} ({action // own_count + 1})" for action in range(own_count, count)]
    return replace(world, mdp=world.mdp.with_actions(repeated), action_names=names)
