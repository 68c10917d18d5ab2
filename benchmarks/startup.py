"""What a new user waits for: each command's first run after installing, and its later runs."""

import compileall
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.report import Row, in_turns, print_ratios
from mdp_core.display.terminal import print_table
from tests.support.solutions import instant_solution

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("agent_client", "env_server", "mdp_core")
OURS = "ours"


class Work(NamedTuple):
    """A command, how many first runs to time, and the ratios that its first and later runs aim for."""

    command: str
    first_runs: int = 1
    targets: tuple[float | None, float | None] = (None, None)


WORK = (
    Work("agent-client train --local grid-city", first_runs=3, targets=(3, 1.5)),
    Work("agent-client train --local grid-city --agent optimistic-adp"),
    Work("env-server solve grid-city"),
    Work("env-server demo"),
    Work("env-server watch --no-open"),
    Work("agent-client score --preset lecture"),
    Work("agent-client check"),
)


class Installation:
    """A version of the project as pip leaves it: a copy with bytecode, and no machine code. It uses our libraries."""

    def __init__(self, version: str, folder: Path) -> None:
        """`version` is a checkout's folder, or a commit of this repository."""
        self._folder = folder
        self._packages = folder / "packages"
        if Path(version).is_dir():
            for package in PACKAGES:
                ignored = shutil.ignore_patterns("__pycache__")
                shutil.copytree(Path(version, package), self._packages / package, ignore=ignored)
        else:
            git = subprocess.run(["git", "archive", "--format=zip", version, *PACKAGES], cwd=ROOT, capture_output=True)
            if git.returncode:
                raise click.ClickException(f"{version} is neither a folder nor a commit of this repository.")
            zipfile.ZipFile(io.BytesIO(git.stdout)).extractall(self._packages)
        compileall.compile_dir(self._packages, quiet=1)
        (folder / "my_agent.py").write_text(instant_solution(), "utf-8")

    def has(self, command: str) -> bool:
        """An older version lacks some commands."""
        return self._run(f"{command} --help").returncode == 0

    def first_run(self, command: str) -> float:
        """Its seconds with nothing compiled, and without matplotlib's list of fonts."""
        shutil.rmtree(self._folder / "caches", ignore_errors=True)
        return self.later_run(command)

    def later_run(self, command: str) -> float:
        began = time.perf_counter()
        done = self._run(command)
        if done.returncode:
            raise click.ClickException(f"`{command}` failed:\n{done.stderr.decode(errors='replace')}")
        return time.perf_counter() - began

    def _run(self, command: str) -> "subprocess.CompletedProcess[bytes]":
        program, *arguments = command.split()
        places = {
            "PYTHONPATH": str(self._packages),
            "NUMBA_CACHE_DIR": str(self._folder / "caches" / "numba"),
            "MPLCONFIGDIR": str(self._folder / "caches" / "matplotlib"),
        }
        line = [sys.executable, "-P", "-m", program.replace("-", "_"), *arguments]
        return subprocess.run(line, cwd=self._folder, env=os.environ | places, capture_output=True)


def measure(work: Work, versions: dict[str, Installation]) -> tuple[dict[str, float], dict[str, float]]:
    """The seconds of the first run and of later ones, for each version that has the command."""
    able = {name: version for name, version in versions.items() if version.has(work.command) or name == OURS}
    first = {name: partial(version.first_run, work.command) for name, version in able.items()}
    later = {name: partial(version.later_run, work.command) for name, version in able.items()}
    return in_turns(first, work.first_runs, warm_up=0), in_turns(later, 3 * work.first_runs, warm_up=0)


def run(beside: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        versions = {OURS: Installation(str(ROOT), Path(scratch, "ours"))}
        if beside:
            versions[beside] = Installation(beside, Path(scratch, "other"))
        found = {work: measure(work, versions) for work in WORK}
    click.echo("\nAfter installing\n")
    ours = [(work.command, first[OURS], later[OURS]) for work, (first, later) in found.items()]
    print_table(("command", "first run, s", "later runs, s"), ours, decimals=2)
    if beside:
        rows: list[Row] = [
            (f"{work.command}, {which}", seconds[OURS], beside, seconds[beside], seconds[beside] / seconds[OURS], aim)
            for work, runs in found.items()
            for which, seconds, aim in zip(("first", "later"), runs, work.targets, strict=True)
            if beside in seconds
        ]
        print_ratios("Beside another version", "s", rows)
