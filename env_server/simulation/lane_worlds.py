"""A world for each lane of a run, from any WORLD. Whatever plays on freshly drawn worlds gets them here."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from env_server.simulation.masking import unlabelled
from env_server.simulation.scoring import baselines, worth_scoring
from env_server.worlds.agreement import Terms
from env_server.worlds.catalog import Spec, open_source
from env_server.worlds.changes import Changes
from env_server.worlds.sources import Member
from env_server.worlds.world import World
from mdp_core.errors import UserError

REDRAWS = 20
SEED_BYTES = 16


class NotWorthScoring(UserError):
    """A world's optimum is too near blind play for a score to mean anything."""

    def __init__(self, world_name: str) -> None:
        super().__init__(world_name)
        self.world_name = world_name

    def __str__(self) -> str:
        return (
            f"{self.world_name} cannot be scored: the best policy barely beats playing at random "
            "or repeating one action."
        )


class Announced(NamedTuple):
    """What the agents of many runs are told alike."""

    terms: Terms
    state_bound: int

    def admits(self, world: World) -> bool:
        return self.terms.covers(world) and world.mdp.state_count <= self.state_bound


def draw_worlds(
    spec: Spec,
    count: int,
    seed: int | None = None,
    changes: Changes | None = None,
    *,
    scored: bool = True,
    folder: Path = Path(),
    encoding: str | None = None,
    max_outcomes: int | None = None,
    announced: Announced | None = None,
) -> list[World]:
    """`count` worlds that agree in their actions, discount and step limit, ready for `mask_worlds`.

    A family gives each lane a world of its own, and a fixed world gives all lanes the same. `mix` or a list is
    dealt evenly over the lanes, in a random order. Equal seeds draw equally, and None takes a seed from the system.
    If `scored`, a world whose optimum barely beats blind play is drawn again from the same family, and
    `NotWorthScoring` is raised if that does not help. `max_outcomes` is the limit for each world.
    A world that does not fit what is `announced` is drawn again too. Without that, the terms follow from the worlds.
    """
    source = open_source(spec, folder=folder, encoding=encoding, max_outcomes=max_outcomes)
    changes = changes or Changes()
    rng = np.random.default_rng(seed)

    def draw_one(member: Member, seed: int) -> World:
        for _ in range(REDRAWS):
            world = member.draw(seed, changes, max_outcomes)
            if announced is None or announced.admits(world):
                return world
            (seed,) = _seeds(1, rng)
        raise UserError(
            f"{member.name} keeps drawing more actions, states or steps, or a higher discount, than at first."
        )

    def draw(members: list[Member]) -> list[World]:
        return list(map(draw_one, members, _seeds(len(members), rng)))

    members = source.deal(count if source.is_family else 1, rng)
    worlds = draw(members)
    # Members that got no lane count too. Otherwise the terms of a small run would tell which ones it has.
    absent = draw([member for member in source.members if member not in members])
    for _ in range(REDRAWS):
        terms = announced.terms if announced else Terms.covering(list(map(Terms.of, worlds + absent)))
        worlds = [terms.imposed_on(world) for world in worlds]
        too_easy = _too_easy(worlds) if scored else []
        if not too_easy:
            return worlds if source.is_family else worlds * count
        for lane in too_easy:
            if not members[lane].is_family:
                raise NotWorthScoring(members[lane].name)
            (worlds[lane],) = draw([members[lane]])
    raise NotWorthScoring(members[too_easy[0]].name)


def _seeds(count: int, rng: np.random.Generator) -> list[int]:
    data = rng.bytes(SEED_BYTES * count) if count else b""  # asking for no bytes would use up a number
    return [int.from_bytes(data[at : at + SEED_BYTES]) for at in range(0, len(data), SEED_BYTES)]


def _too_easy(worlds: list[World]) -> list[int]:
    good = worth_scoring(baselines(unlabelled(worlds)))
    return sorted(set(range(len(worlds))) - set(good.tolist()))
