"""Worlds from Gymnasium environments that publish their transition table as `P`."""

import warnings
from typing import Any

import numpy as np

from env_server.worlds.world import DEFAULT_DISCOUNT, DEFAULT_MAX_STEPS, World, starting_in
from mdp_core.errors import UserError
from mdp_core.mdp import MDP


def gym_world(name: str, environment_id: str, options: dict[str, Any]) -> World:
    try:
        import gymnasium
    except ImportError:
        raise UserError(f"{name} needs Gymnasium: pip install gymnasium") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            wrapped = gymnasium.make(environment_id, **options)
    except Exception as error:  # environments raise what they like at a bad option
        raise UserError(f"Gymnasium cannot make {name}: {type(error).__name__}: {error}") from None
    env: Any = wrapped.unwrapped
    if not hasattr(env, "P"):
        raise UserError(f"{name} has no transition table (env.unwrapped.P), so its truth is unknown.")
    if getattr(env, "fickle_passenger", False):
        raise UserError(f"{name}: the fickle passenger is not in Taxi's transition table. Leave that option out.")
    shape = (int(env.observation_space.n), int(env.action_space.n))
    outcomes = [
        (s, a, to, chance, reward, ends)
        for s in range(shape[0])
        for a in range(shape[1])
        for chance, to, reward, ends in env.P[s][a]
    ]
    mdp = MDP.from_outcomes(*zip(*outcomes, strict=True), discount=DEFAULT_DISCOUNT, shape=shape)
    if hasattr(env, "initial_state_distrib"):
        start = np.asarray(env.initial_state_distrib, np.float64)
    elif len(seen := {int(env.reset(seed=seed)[0]) for seed in range(200)}) == 1:
        start = starting_in(seen.pop(), shape[0])
    else:
        raise UserError(f"{name} starts at random, but does not say how. Give it an initial_state_distrib.")
    return World(name, mdp, start, (wrapped.spec and wrapped.spec.max_episode_steps) or DEFAULT_MAX_STEPS)
