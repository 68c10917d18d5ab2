"""Drawing and solving each family, at its usual size and with about ten times the states; and `agent-client check`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import click

from env_server.worlds.catalog import open_source
from env_server.worlds.changes import Changes
from mdp_core.display.terminal import print_table
from tests.support.solutions import instant_solution, source

SIZES = {
    "city": "size=25",
    "maze": "size=13",
    "river": "size=80",
    "deep-sea": "size=33",
    "noisy-sea": "size=18",
    "shortcut": "legs=45",
    "stock": "capacity=69",
    "machine": "levels=49",
    "garnet": "states=500",
}
SEEDS = range(1000, 1040)
SUBMISSIONS = {"agents that take no time": instant_solution(), "the textbook solution": source("textbook")}


def run() -> None:
    rows = [(name, *costs(name), *costs(f"{name}:{larger}")) for name, larger in SIZES.items()]
    click.echo("\nThe families, in CPU time for each world\n")
    print_table(("family", *("states", "draw, ms", "solve, ms") * 2), rows, decimals=2)
    click.echo("\nagent-client check\n")
    check_seconds(instant_solution())  # fills the caches
    print_table(("submission", "s"), [(name, check_seconds(text)) for name, text in SUBMISSIONS.items()], decimals=1)


def costs(spec: str) -> tuple[int, float, float]:
    """The mean number of states, and the milliseconds to draw a world and to solve it."""
    (family,) = open_source(spec).members
    family.draw(0, Changes()).solve()  # loads the compiled loops
    began = time.process_time()
    worlds = [family.draw(seed, Changes()) for seed in SEEDS]
    drawn = time.process_time()
    for world in worlds:
        world.solve()
    solved = time.process_time()
    states = round(mean(world.mdp.state_count for world in worlds))
    return states, 1000 * (drawn - began) / len(worlds), 1000 * (solved - drawn) / len(worlds)


def check_seconds(text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "my_agent.py").write_text(text, "utf-8")
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "agent_client", "check"], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - began
