"""What one command or call costs."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil

Cost = tuple[float, int | None]
"""Seconds, and for a command its peak memory in MB."""


def command(*arguments: object) -> Cost:
    began = time.perf_counter()
    peak = 0
    with psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    assert process.returncode == 0, arguments
    return time.perf_counter() - began, peak // 10**6


def call(work: Callable[[], object]) -> Cost:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began, None


env_server = partial(command, "-m", "env_server")
agent_client = partial(command, "-m", "agent_client")
