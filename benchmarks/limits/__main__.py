"""The command that tries each row at a tenth of its limit, at the limit and past it."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import click

from benchmarks.limits import contests, runs, submissions, worlds
from benchmarks.limits.trial import Command, Row, Trial, run_capped

ROWS = worlds.ROWS | runs.ROWS | contests.ROWS | submissions.ROWS
SIZES = ("tenth", "limit", "past")
MOST_GROWTH = 20  # of CPU time and of memory, for ten times the size


@click.command(epilog=f"The rows are {', '.join(ROWS)}.")
@click.argument("patterns", metavar="[ROW]...", nargs=-1)
@click.option("--size", "sizes", type=click.Choice(SIZES), multiple=True, default=SIZES, help="Try only this size.")
def main(patterns: tuple[str, ...], sizes: tuple[str, ...]) -> None:
    """Try these rows, or all of them. A ROW may be a pattern, such as 'notebook-*'."""
    names = [name for name in ROWS if not patterns or any(fnmatch(name, pattern) for pattern in patterns)]
    if not names:
        raise click.UsageError("There is no such row.")
    faults = 0
    for name in names:
        trials = {size: _try(name, size) for size in sizes}
        figures = (f"{size} {trial.cpu_seconds:5.1f} s {trial.peak_mb:5,.0f} MB" for size, trial in trials.items())
        click.echo(f"{name:<22}" + "   ".join(figures))
        for fault in _faults(ROWS[name], trials):
            click.echo(f"  FAULT: {fault}")
            faults += 1
    sys.exit(1 if faults else 0)


def _try(name: str, size: str) -> Trial:
    row = ROWS[name]
    amount = {"tenth": row.tenth or row.limit // 10, "limit": row.limit - row.slack, "past": row.limit + row.slack + 1}
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # a command's peak memory starts from that of its parent
            command = pool.submit(_prepare, name, amount[size], folder).result()
        return run_capped(command, Path(folder), row.memory_gb)


def _prepare(name: str, amount: int, folder: str) -> Command:
    os.chdir(folder)
    return ROWS[name].prepare(amount)


def _faults(row: Row, trials: dict[str, Trial]) -> list[str]:
    faults = []
    for size, trial in trials.items():
        is_refused = row.refusal in trial.output
        has_worked = trial.exit_code == 0 and row.success in trial.output and not is_refused
        if not (is_refused if size == "past" else has_worked):
            faults.append(f"{size}: exit code {trial.exit_code}, after: {trial.output[-400:]}")
    if {"tenth", "limit"} <= trials.keys():
        small = trials["tenth"]
        large = trials["limit"]
        growth = max(large.cpu_seconds / small.cpu_seconds, large.peak_mb / small.peak_mb)
        if growth > MOST_GROWTH:
            faults.append(f"ten times the size costs {growth:.0f} times as much")
    return faults


if __name__ == "__main__":
    main()
