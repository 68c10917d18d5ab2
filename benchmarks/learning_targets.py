"""`optimistic-adp` against tuned peers, bad luck, noise and size, with no wire between."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import click
import numpy as np

from agent_client import Agent
from agent_client.agents.adp import ADP
from agent_client.agents.optimistic_adp import OptimisticADP
from benchmarks.peers.mbie import MBIE
from benchmarks.worlds import door, field, windy, with_noise
from env_server import World, load_world
from mdp_core.display.terminal import print_table
from mdp_core.planners import finite_horizon
from tests.support import helpers, policies

learn: Any = helpers.learn  # the tests' helpers have no annotations
share_near_optimal: Any = policies.share_near_optimal

SEED = 2027
BETAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
DECAYS = (0.9, 0.99)
LOCK_IN_SEEDS = 300
CLEARLY_WORSE = 0.1  # as a share of the optimal return
NOISES = (0.001, 0.03, 0.1)  # standard deviations, as shares of the highest reward


class Trial(NamedTuple):
    """A world, and how much to play in it."""

    world: World
    episodes: int
    seeds: int

    def regret(self, kind: type[Agent], seed: int = SEED, **settings: Any) -> float:
        return float(learn(kind, self.world, self.episodes, self.seeds, seed, **settings)[0].mean())

    def tuned_regret(self, kind: type[Agent], candidates: Iterable[dict[str, Any]]) -> float:
        """Chooses the settings on a third as many other seeds, so that no luck is chosen with them."""
        rehearsal = self._replace(seeds=max(self.seeds // 3, 1))
        return self.regret(kind, **min(candidates, key=lambda settings: rehearsal.regret(kind, SEED + 1, **settings)))


def trials() -> dict[str, Trial]:
    return {
        "aima-4x3": Trial(load_world("aima-4x3", discount=0.99, max_steps=50), 200, 60),
        "frozen-lake-4x4": Trial(load_world("frozen-lake-4x4", max_steps=100), 500, 15),
        "frozen-lake-8x8": Trial(load_world("frozen-lake-8x8", max_steps=200), 1000, 6),
        "cliff-walking": Trial(load_world("cliff-walking", max_steps=100), 200, 9),
        "taxi": Trial(load_world("gym:Taxi-v4", max_steps=200), 500, 3),
        "river-swim": Trial(load_world("river-swim"), 300, 30),
        "deep-sea": Trial(load_world("deep-sea:seed=71"), 500, 6),
        "garnet": Trial(load_world("garnet:seed=71"), 300, 9),
        "windy": Trial(windy(71), 500, 6),
    }


def against_tuned_peers() -> None:
    rows = []
    ratios = []
    for name, trial in trials().items():
        values = finite_horizon(trial.world.played, trial.world.max_steps)
        told = {"best_value": max(float(values.max()), 0), "scale": float(np.abs(values).max())}
        ours = trial.regret(OptimisticADP)
        mbie = trial.tuned_regret(MBIE, ({"beta": beta, **told} for beta in BETAS))
        greedy = trial.tuned_regret(ADP, ({"xi": xi} for xi in DECAYS))
        rows.append([name, *(f"{regret:,.1f}" for regret in (ours, mbie, greedy))])
        ratios.append(np.array([ours, mbie, greedy]) / ours)
    rows.append(["geometric mean, relative", *(f"{ratio:.2f}×" for ratio in np.exp(np.log(ratios).mean(axis=0)))])
    click.echo("\nRegret against peers that are tuned for each world\n")
    print_table(("world", "optimistic-adp", "MBIE-EB", "ε-greedy ADP"), rows)


def against_bad_luck() -> None:
    worlds = [
        (load_world("aima-4x3", discount=0.99, max_steps=50), 200),
        (load_world("grid-city"), 300),
        (load_world("river-swim"), 300),
        (door(71), 500),
    ]
    rows = []
    for world, episodes in worlds:
        _, agents, masked = learn(OptimisticADP, world, episodes, LOCK_IN_SEEDS, SEED)
        worse = 1 - share_near_optimal(agents, masked, CLEARLY_WORSE)
        rows.append([world.name, f"{worse * LOCK_IN_SEEDS:.0f}"])
    click.echo(f"\nSeeds, of {LOCK_IN_SEEDS}, whose last policy loses over {CLEARLY_WORSE:.0%} of the optimal return\n")
    print_table(("world", "seeds"), rows)


def against_noise() -> None:
    rows = []
    for name, trial in trials().items():
        quick = trial._replace(seeds=trial.seeds // 3)
        calm = quick.regret(OptimisticADP)
        prize = abs(trial.world.mdp.reward.max())
        noisy = [quick._replace(world=with_noise(trial.world, share * prize)).regret(OptimisticADP) for share in NOISES]
        rows.append([name, *(f"{regret / calm:.2f}×" for regret in noisy)])
    click.echo("\nRegret with noise in the rewards, relative to none\n")
    print_table(("world", *(f"σ = {share:.1%}" for share in NOISES)), rows)


def against_size() -> None:
    worlds = {f"garnet, {n:,} states": (load_world(f"garnet:states={n}"), n // 5) for n in (2_000, 10_000, 50_000)}
    worlds |= {f"field, {n * n:,} cells": (field(n).overriding(0.999, 1000), n * n // 100) for n in (50, 100, 200)}
    rows = []
    for name, (world, episodes) in worlds.items():
        _, (agent,), _ = learn(_Timed, world, episodes, 1, SEED)
        rows.append([name, f"{agent.model.steps:,}", f"{agent.seconds / agent.model.steps * 1e6:.0f}"])
    click.echo("\nThe learner's own time\n")
    print_table(("world", "steps", "µs a step"), rows)


class _Timed(OptimisticADP):
    seconds = 0.0

    def actuate(self, state: int) -> int:
        self.seconds -= time.thread_time()
        action = super().actuate(state)
        self.seconds += time.thread_time()
        return action

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self.seconds -= time.thread_time()
        super().percept(state, action, reward, next_state, terminated)
        self.seconds += time.thread_time()


def run() -> None:
    against_tuned_peers()
    against_bad_luck()
    against_noise()
    against_size()
