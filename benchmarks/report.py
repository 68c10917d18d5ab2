"""Timing in turns, so that a machine's drift touches all sides alike, and printing the ratios."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from statistics import median

import click

from mdp_core.display.terminal import print_table
from mdp_core.support.processes import LISTENING, start_child, stop_child

Row = tuple[str, float, str, float, float, float | None]
"""The work, our figure, the peer, its figure, the ratio (above 1 is better for us), and the target."""


def in_turns(sides: Mapping[str, Callable[[], float]], rounds: int, warm_up: int = 1) -> dict[str, float]:
    """Each side's median, after `warm_up` rounds that do not count."""
    figures = [{name: measure() for name, measure in sides.items()} for _ in range(warm_up + rounds)][warm_up:]
    return {name: median(found[name] for found in figures) for name in sides}


def print_ratios(title: str, unit: str, rows: list[Row]) -> None:
    click.echo(f"\n{title}\n")
    marked = [
        (work, _figure(ours), peer, _figure(theirs), ratio, target, "MISS" if target and ratio < target else "")
        for work, ours, peer, theirs, ratio, target in rows
    ]
    print_table(("work", f"ours, {unit}", "against", unit, "ratio", "target", ""), marked, decimals=2)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@contextmanager
def serving(module: str, *arguments: object) -> Iterator[tuple[str, int]]:
    """Starts a server process, and yields its address and process id."""
    child = start_child(module, arguments, subprocess.PIPE, subprocess.DEVNULL)
    try:
        line = child.stdout.readline() if child.stdout else ""
        if not line.startswith(LISTENING):
            sys.exit(f"{module} did not start. Are the benchmarks' packages installed? Run `make bench`.")
        yield line.split()[-1], child.pid
    finally:
        stop_child(child)
