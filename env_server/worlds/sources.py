"""What a WORLD stands for: one fixed world, a family that gives a world for each seed, or a mixture of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from env_server.worlds.changes import Changes
from env_server.worlds.world import World

# In a mixture, the usual size of a world's first reward is 10 to a power that is uniform in this range.
FIRST_REWARD_POWERS = (-2.0, 1.0)


@dataclass(frozen=True, eq=False)
class Member:
    """A fixed world or one family."""

    name: str
    make: Callable[[int], World]
    """From a seed."""
    seed: int | None = None
    """If set, `make` always gets this seed, and so the world is fixed."""
    rescaled: bool = False
    """Whether each draw has its rewards multiplied by a random factor."""
    scale_seed: int | None = None
    """If set, that factor is fixed too."""

    @classmethod
    def fixed(cls, world: World) -> "Member":
        return cls(world.name, lambda _: world, seed=0)

    @property
    def is_family(self) -> bool:
        return self.seed is None

    @property
    def members(self) -> list["Member"]:
        return [self]

    def deal(self, count: int, rng: np.random.Generator) -> list["Member"]:
        return [self] * count

    def pinned(self, seed: int) -> "Member":
        """The one world that this seed draws."""
        return replace(self, seed=seed, scale_seed=seed) if self.is_family else self

    def draw(self, seed: int, changes: Changes, max_outcomes: int | None = None) -> World:
        world = self.make(seed if self.seed is None else self.seed)
        scale_seed = seed if self.scale_seed is None else self.scale_seed
        if not self.rescaled:
            return changes.apply(world, max_outcomes)
        scale = _random_scale(world, scale_seed)
        return changes.apply(world, max_outcomes, scale).altered(random_scale=scale)


class Mixture:
    """Several sources, among which a run's lanes are shared. Rewards are rescaled at random."""

    is_family = True

    def __init__(self, parts: Sequence["Source"]) -> None:
        self._parts = [replace(part, rescaled=True) if isinstance(part, Member) else part for part in parts]

    @property
    def members(self) -> list[Member]:
        return [member for part in self._parts for member in part.members]

    def deal(self, count: int, rng: np.random.Generator) -> list[Member]:
        """A member for each lane, in a random order. The parts' shares differ by one lane at most."""
        share, left_over = divmod(count, len(self._parts))
        has_one_more = rng.permutation(len(self._parts)) < left_over
        dealt = []
        for part, extra in zip(self._parts, has_one_more.tolist(), strict=True):
            dealt += part.deal(share + extra, rng)
        return [dealt[lane] for lane in rng.permutation(count).tolist()]

    def pinned(self, seed: int) -> Member:
        """The one world that this seed draws. Consecutive seeds take the members in turn."""
        members = self.members
        return members[seed % len(members)].pinned(seed)


Source = Member | Mixture


def _random_scale(world: World, seed: int) -> float:
    """A factor after which the usual size of a first reward has the same distribution, whatever the world."""
    mdp = world.mdp
    starts = world.start.nonzero()
    rows = zip(mdp.begin[starts].ravel().tolist(), mdp.end[starts].ravel().tolist(), strict=True)
    first_outcomes = np.array([i for begin, end in rows for i in range(begin, end)])
    paying = first_outcomes[mdp.reward[first_outcomes].nonzero()]
    if not paying.size:
        paying = np.flatnonzero(mdp.reward)
    if not paying.size:
        return 1
    chances = mdp.probability[paying]
    usual_power = (np.log10(np.abs(mdp.reward[paying])) * chances).sum() / chances.sum()
    rng = np.random.default_rng([seed, 1])  # a stream apart from the one that drew the world
    return float(10 ** (rng.uniform(*FIRST_REWARD_POWERS) - usual_power))
