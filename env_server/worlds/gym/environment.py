"""Making a Gymnasium environment the same way each time, and taking its world."""

import random
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np

from env_server.worlds.gym.checks import check_steps, step_limit
from env_server.worlds.gym.settings import constructor_settings, find_spec
from env_server.worlds.gym.table import read_mdp, read_start
from env_server.worlds.world import World
from mdp_core.errors import UserError
from mdp_core.formats.specs import parse_options, split_spec

SEEDS_TRIED = 8  # to see whether the seed makes a difference
LARGE = 100_000  # outcomes; such a table is slow to read, and two draws of it will hardly be equal


def gym_world(spec: str, seed: int | None = None) -> World:
    """The world of `gym:ID:key=value,…`. One that is drawn at random uses its `seed` setting, `seed` or 0."""
    with _making(spec, seed) as env:
        world = _world_of(spec, env)
        check_steps(world, env)
    if not _are_equal(world, _unchecked_world(spec, seed)):
        raise UserError(
            f"{spec} is another world each time that it is made, whatever the seed. "
            "Give its constructor a `seed` argument, and draw from that."
        )
    return world


@lru_cache(maxsize=64)
def is_drawn_at_random(spec: str) -> bool:
    first = _unchecked_world(spec, 0)
    seeds = 2 if len(first.mdp.successor) > LARGE else SEEDS_TRIED
    return any(not _are_equal(first, _unchecked_world(spec, seed)) for seed in range(1, seeds))


def _unchecked_world(spec: str, seed: int | None) -> World:
    with _making(spec, seed) as env:
        return _world_of(spec, env)


@contextmanager
def _making(spec: str, seed: int | None) -> Iterator[Any]:
    name, pairs = split_spec(spec)
    typed = parse_options(pairs)
    seed = typed.pop("seed", seed)
    if seed is not None and (type(seed) is not int or seed < 0):
        raise UserError(f"{spec}: the seed must be a whole number from 0 up, not {seed!r}.")
    with _seeded_globally(seed or 0), warnings.catch_warnings(action="ignore"):
        try:
            registered = find_spec(name.removeprefix("gym:"))
            env = gymnasium.make(registered.id, **constructor_settings(spec, registered, typed, seed))
        except UserError:
            raise
        except Exception as error:  # environments raise what they like at a bad setting
            raise UserError(f"Gymnasium cannot make {spec}: {type(error).__name__}: {error}") from None
        with closing(env):
            yield env


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """Seeds the generators that a constructor may draw its map from, and then puts them back."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    random.seed(seed)
    np.random.seed(np.random.SeedSequence(seed).generate_state(4))
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _world_of(spec: str, env: Any) -> World:
    mdp = read_mdp(spec, env.unwrapped)
    max_steps = step_limit(spec, env)
    start = read_start(spec, env.unwrapped)
    state_names = _names(env.unwrapped.observation_space)
    action_names = _names(env.unwrapped.action_space)
    return World(spec, mdp, start, max_steps, state_names, action_names)


def _names(space: Any) -> list[str] | None:
    """The space's own numbers, if they do not begin at 0."""
    return [str(space.start + place) for place in range(space.n)] if space.start else None


def _are_equal(one: World, other: World) -> bool:
    parts = ("end", "successor", "probability", "reward", "terminated")
    same_mdp = all(np.array_equal(getattr(one.mdp, part), getattr(other.mdp, part)) for part in parts)
    return same_mdp and np.array_equal(one.start, other.start)
