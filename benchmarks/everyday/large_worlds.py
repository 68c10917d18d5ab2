"""Solving and serving large worlds, and learning from a long file of steps."""

import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from agent_client import train
from benchmarks.everyday.timing import Cost, agent_client, env_server
from benchmarks.report import serving
from benchmarks.worlds import field_map
from env_server import load_world
from env_server.worlds.table import write_world


def large_worlds(scale: int) -> Iterator[tuple[str, Cost]]:
    side = round((100_000 * scale) ** 0.5)
    Path("big.toml").write_text(f'slip = 0.2\nstep_reward = -0.04\nmap = """\n{field_map(side, seed=scale)}\n"""')
    yield "solve --json, grid of 100,000 states", env_server("solve", "big.toml", "--json")
    began = time.perf_counter()
    with serving("env_server", "serve", "big.toml", "--port", 0) as (address, process):
        ready = time.perf_counter() - began
        train("random", address, episodes=1, lanes=4096)
        yield "serve that grid", (ready, psutil.Process(process).memory_info().rss // 10**6)
        steps = [
            "--agent",
            "random",
            "--lanes",
            500 * min(scale, 2),
            "--episodes",
            max(1, scale // 2),
            "--trials",
            "trials.csv",
        ]
        agent_client("train", address, *steps)
    write_world(load_world(f"garnet:states={5000 * scale},branching=5,seed={scale}"), Path("big.csv"))
    yield "solve, table of 100,000 rows", env_server("solve", "big.csv")
    yield "passive, 100,000 steps", agent_client("passive", "trials.csv", "--discount", 0.99, "--json")
