"""Measures what a job's processes use, and finds the limit that they have passed."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from env_server.sandbox.ending import Reason
from env_server.sandbox.job import MB
from env_server.sandbox.launch import Launch
from env_server.sandbox.scratch import BLOCK, folder_bytes

INTERVAL = 0.05 if sys.platform == "linux" else 0.2  # seconds between samples, which cost more elsewhere
REWRITES = 16  # a job may write its disk limit this many times in all, which bounds files that have lost their name


class Meter:
    """Samples all descendants of this process, which is the supervisor."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.limits = launch.job.limits
        self.cpu_seconds = 0.0
        self.idle_seconds = 0.0
        self.peak_memory = 0
        self.tasks = 0
        self.disk = 0.0
        self.seen: dict[psutil.Process, float] = {}  # each process's own CPU time, when it was last sampled
        self._wakings = 0
        self._caller_seconds = 0.0
        self._given = sum(len(content) + 2 * BLOCK for content in launch.job.files.values())

    def sample(self) -> None:
        processes = descendants()
        cpu_before = self.cpu_seconds
        self._sample_processes(processes)
        being_served = self._is_being_served(processes)
        if self.cpu_seconds == cpu_before and not being_served and not any(map(_is_ready, processes)):
            self.idle_seconds += INTERVAL * _free_share()
        if self.launch.scratch and self.limits.disk_mb < math.inf:
            named = folder_bytes(self.launch.scratch, self.limits.disk_mb * MB + self._given) - self._given
            with self.launch.as_its_user():
                self.disk = max(named + _unnamed_bytes(processes), _written_bytes(processes) / REWRITES)

    def finish(self) -> None:
        """Adds the system's exact totals, once every process has been waited for."""
        if sys.platform != "win32":
            import resource

            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            self.cpu_seconds = max(self.cpu_seconds, usage.ru_utime + usage.ru_stime)
            self.peak_memory = max(self.peak_memory, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))

    def passed_limit(self) -> Reason | None:
        passed = {
            Reason.PROCESSES: self.tasks > self.limits.processes,
            Reason.MEMORY: self.peak_memory > self.limits.memory_mb * MB,
            Reason.DISK: self.disk > self.limits.disk_mb * MB,
            Reason.CPU: self.cpu_seconds > self.limits.cpu_seconds,
            Reason.IDLE: self.idle_seconds > self.limits.idle_seconds,
        }
        return next((reason for reason in passed if passed[reason]), None)

    def _is_being_served(self, processes: list[psutil.Process]) -> bool:
        """A job that wakes while its caller computes is waiting for answers, and a slow caller is not its fault."""
        wakings = 0
        caller_seconds = self._caller_seconds
        with suppress(psutil.Error, NotImplementedError):
            caller_seconds = sum(psutil.Process(self.launch.caller).cpu_times()[:2])
            wakings = sum(process.num_ctx_switches().voluntary for process in processes)
        served = wakings != self._wakings and caller_seconds != self._caller_seconds
        self._wakings = wakings
        self._caller_seconds = caller_seconds
        return served

    def _sample_processes(self, processes: list[psutil.Process]) -> None:
        own = os.times()
        cpu_seconds = own.children_user + own.children_system
        memory = 0
        tasks = -self.launch.own_processes
        for process in processes:  # parents come first, so a child that ends meanwhile is not counted twice
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                self.seen[process] = times.user + times.system
                cpu_seconds += times.user + times.system + times.children_user + times.children_system
                memory += process.memory_info().rss
                tasks += process.num_threads()
        self.cpu_seconds = max(self.cpu_seconds, cpu_seconds, sum(self.seen.values()))
        self.tasks = max(self.tasks, tasks)
        if memory > self.limits.memory_mb * MB and sys.platform == "linux":
            with self.launch.as_its_user():
                memory = sum(map(_own_memory, processes))
        self.peak_memory = max(self.peak_memory, memory)


def descendants() -> list[psutil.Process]:
    """Each parent comes before its children."""
    if not Path("/proc/thread-self/children").exists():
        return psutil.Process().children(recursive=True)  # reads every process of the machine
    pids = [os.getpid()]
    found = []
    for pid in pids:
        for children in _thread_files(pid, "children"):
            pids += [child for child in map(int, children.split()) if child not in pids]
        with suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return found[1:]


def _thread_files(pid: int, name: str) -> list[bytes]:
    contents = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/{name}", "rb", buffering=0) as file:
                contents.append(file.read())
    return contents


def _is_ready(process: psutil.Process) -> bool:
    """Whether it computes or waits for a core. Only Linux tells: elsewhere, its CPU time has to show that."""
    return any(stat.rpartition(b") ")[2].startswith(b"R") for stat in _thread_files(process.pid, "stat"))


def _free_share() -> float:
    """A busy machine answers a job more slowly, so its waiting counts for less."""
    if sys.platform != "linux":
        return 1
    ready = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
    return min(1, (os.cpu_count() or 1) / max(1, ready))  # both count the whole machine, even in a container


def _own_memory(process: psutil.Process) -> int:
    """Counts a page that forked processes share only once. It is slow, so it serves only to confirm an excess."""
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied):
            return int(getattr(process.memory_full_info(), "pss"))  # noqa: B009 (only Linux has it)
        return process.memory_info().rss
    return 0


def _unnamed_bytes(processes: list[psutil.Process]) -> int:
    """The size of files that are open but deleted, as temporary files are."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{process.pid}/fd"):
                with suppress(OSError):
                    status = os.stat(f"/proc/{process.pid}/fd/{descriptor}")
                    if status.st_nlink == 0:
                        sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())


def _written_bytes(processes: list[psutil.Process]) -> int:
    total = 0
    if sys.platform == "linux":
        for process in processes:
            with suppress(psutil.Error, AttributeError, ValueError):  # not every kernel keeps the count
                total += process.io_counters().write_bytes
    return total
