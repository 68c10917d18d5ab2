"""Steps a second across the wire, beside gRPC's limit and the peers.

Ratios differ more from one set of processes to the next than within one, so each run starts all of them afresh.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from statistics import median
from typing import Any

import click
import envpool
import gymnasium
import numpy as np

from agent_client import connect, train
from benchmarks.peers import dm_env, echo, open_env
from benchmarks.report import Row, in_turns, print_ratios, serving
from env_server.contest.rehearsal.crowd import drive
from mdp_core.display.terminal import print_table
from mdp_core.protocol.ticket import Ticket

RUNS = 5
MESSAGES = 750
GYM = "agent_client.gym:BlackboxMDP-v0"
# The work, our side, the side that it is compared with, and the target for their ratio.
COMPARISONS = (
    ("one lane, random", "random", "echo", 0.85),
    ("one lane, random", "random", "dm-env-rpc", 1.7),
    ("one lane, random", "random", "OpenEnv, blocking", None),
    ("one lane, random", "random", "OpenEnv, async", None),
    ("one lane, env.step", "loop", "echo", None),
    ("one lane, Gymnasium", "gym", "echo", None),
    ("one lane, adp, 12 states", "adp", "random", 0.8),
    ("one lane, adp, 500 states", "adp, 500 states", "random, 500 states", 0.8),
    ("4,096 lanes, random", "4096", "EnvPool", 8),
    ("4,096 lanes, Gymnasium", "vector", "EnvPool", 8),
    ("adp, --lanes 256", "lanes", "dm-env-rpc", 100),
    ("adp, --repeats 100", "repeats", "dm-env-rpc", 30),
    ("300 one-lane clients", "crowd", "echo, 300 clients", 0.8),
    ("the slowest one's share", "slowest", "the fastest", 0.9),
)

Rates = dict[str, float]


def training_rate(agent: str, address: str, **options: Any) -> float:
    result = train(agent, address, **options)
    return result.steps / result.seconds


def loop_rate(make: Callable[[], Any]) -> float:
    """A student's own loop."""
    with make() as env:
        env.reset()
        began = time.perf_counter()
        for action in np.random.default_rng().integers(4, size=MESSAGES).tolist():
            if any(env.step(action)[2:4]):
                env.reset()
        return MESSAGES / (time.perf_counter() - began)


def vector_rate(envs: Any, lanes: int, steps: int) -> float:
    actions = np.random.default_rng().integers(4, size=(steps, lanes), dtype=np.int32)
    envs.reset()
    began = time.perf_counter()
    for row in actions:
        envs.step(row)
    return actions.size / (time.perf_counter() - began)


def envpool_rate() -> float:
    """The best of several sizes and thread counts."""
    sizes = [(lanes, threads) for lanes in (64, 256, 1024, 4096) for threads in (1, 2)]
    pools = ((envpool.make_gymnasium("FrozenLake-v1", num_envs=n, num_threads=t), n) for n, t in sizes)
    return max(vector_rate(pool, lanes, 100_000 // lanes) for pool, lanes in pools)


def one_lane_rates(start: Callable[..., str], city: str) -> Rates:
    taxi = "gym:" + max(name for name in gymnasium.registry if name.startswith("Taxi-"))
    big = start("env_server", "serve", taxi, "--port", 0)
    empty, dm, other = (start(f"benchmarks.peers.{peer}") for peer in ("echo", "dm_env", "open_env"))
    sides = {
        "echo": partial(echo.rate, empty, MESSAGES),
        "random": partial(training_rate, "random", city, episodes=45),
        "dm-env-rpc": partial(dm_env.rate, dm, MESSAGES),
        "adp": partial(training_rate, "adp", city, episodes=100),
        "OpenEnv, blocking": partial(open_env.blocking_rate, other, MESSAGES),
        "OpenEnv, async": partial(open_env.async_rate, other, MESSAGES),
        "loop": partial(loop_rate, partial(connect, city)),
        "gym": partial(loop_rate, partial(gymnasium.make, GYM, address=city)),
        "random, 500 states": partial(training_rate, "random", big, episodes=4),
    }
    rates = in_turns(sides, rounds=5)
    return rates | {"adp, 500 states": training_rate("adp", big, episodes=40)}


def many_lane_rates(start: Callable[..., str], city: str) -> Rates:
    lake = start("env_server", "serve", "frozen-lake-4x4", "--port", 0)
    sides: dict[str, Callable[[], float]] = {
        "4096": partial(training_rate, "random", lake, episodes=100, lanes=4096),
        "vector": lambda: vector_rate(gymnasium.make_vec(GYM, 4096, address=lake), 4096, 300),
        "EnvPool": envpool_rate,
    }
    return in_turns(sides, rounds=3) | {
        "lanes": training_rate("adp", city, episodes=200, lanes=256),
        "repeats": training_rate("adp", city, episodes=200, repeats=100),
    }


def crowd_rates(start: Callable[..., str], city: str) -> Rates:
    def crowd(address: str) -> dict[str, Any]:
        found = drive([Ticket(address, "none")] * 300, "", seconds=3)
        assert not found["errors"], found["errors"][0]
        return found

    ours = crowd(city)
    limit = crowd(start("benchmarks.peers.echo", "--lanes", 1))
    return {
        "crowd": ours["messages_per_second"],
        "echo, 300 clients": limit["messages_per_second"],
        "slowest": ours["slowest_share"],
        "the fastest": 1,
    }


def one_run() -> Rates:
    with ExitStack() as stack:

        def start(module: str, *arguments: object) -> str:
            return stack.enter_context(serving(module, *arguments))[0]

        city = start("env_server", "serve", "grid-city", "--port", 0)
        return one_lane_rates(start, city) | many_lane_rates(start, city) | crowd_rates(start, city)


def run() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        runs = [fresh_process.submit(one_run).result() for _ in range(RUNS)]
    typical = {side: median(rates[side] for rates in runs) for side in runs[0]}
    rows: list[Row] = []
    ranges = []
    for work, ours, peer, target in COMPARISONS:
        ratios = [rates[ours] / rates[peer] for rates in runs]
        rows.append((work, typical[ours], peer, typical[peer], median(ratios), target))
        ranges.append((work, peer, min(ratios), max(ratios)))
    print_ratios(f"The wire: medians of {RUNS} runs", "steps/s", rows)
    click.echo("\nThe range of each ratio in those runs\n")
    print_table(("work", "against", "lowest", "highest"), ranges, decimals=2)
