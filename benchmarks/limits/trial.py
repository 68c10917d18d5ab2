"""Runs one command under a cap on memory and time, and measures it. This needs Linux."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

CPU_CAP = 240  # seconds, for each process
ELAPSED_CAP = 900  # seconds; it is generous, so that a busy machine fails no row
SERVER = (sys.executable, "-m", "env_server")
CLIENT = (sys.executable, "-m", "agent_client")

Command = Sequence[object]


class Row(NamedTuple):
    """A limit, and how to try it."""

    limit: int
    prepare: Callable[[int], Command]
    """Writes input of that size into the current folder, and returns the command that reads it."""
    refusal: str
    """What the command says past the limit, and never within it."""
    success: str = ""
    """What it says within the limit, where an exit code of 0 does not show that all was well."""
    tenth: int | None = None
    """The size that gives a tenth of the work, if that is not a tenth of the limit."""
    slack: int = 0
    """How far from the limit the two large trials stay, where the size of the input cannot be set exactly."""
    memory_gb: int = 4


class Trial(NamedTuple):
    """What a command did. It counts the CPU time of all its processes, and the memory of the largest."""

    exit_code: int
    output: str
    cpu_seconds: float
    peak_mb: float


def run_capped(command: Command, folder: Path, memory_gb: int) -> Trial:
    caps = ["prlimit", f"--data={memory_gb * 2**30}", f"--cpu={CPU_CAP}", "--core=0", "timeout", ELAPSED_CAP]
    words = list(map(str, [*caps, *command]))
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        output = child.stdout.read().decode(errors="replace") if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    return Trial(child.returncode, " ".join(output.split()), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def set_up(*command: object) -> None:
    """A command that is not measured."""
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
