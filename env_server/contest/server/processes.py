"""The worker's processes: one that stays, and a helper for as long as a rush lasts."""

import asyncio
import os
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")

JOBS_AT_ONCE = 3  # handed to one process, so that it never waits for the server to send the next
RUSH = 20  # jobs. A shorter queue would be gone before a helper had started
HELPER_IDLE_SECONDS = 3


@dataclass
class _Process:
    executor: Executor
    jobs: int = 0


class Processes:
    """Gives each job in turn to a process that has room. The helper ends when idle, since it takes much memory."""

    def __init__(self, new_executor: Callable[[], Executor]) -> None:
        self._new_executor = new_executor
        self._processes = [_Process(new_executor())]
        self._room = asyncio.Semaphore(JOBS_AT_ONCE)
        self._unfinished = 0
        self._last_rush = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._unfinished

    def run_now(self, job: Callable[[], Result]) -> Result:
        """Blocks, so it is for use before the server listens."""
        return self._processes[0].executor.submit(job).result()

    async def run(self, job: Callable[[], Result]) -> Result:
        """Raises BrokenExecutor if the process dies, and replaces it."""
        self._unfinished += 1
        try:
            if self._unfinished >= RUSH:
                self._start_helper()
            async with self._room:
                return await self._run_in(min(self._processes, key=lambda process: process.jobs), job)
        finally:
            self._unfinished -= 1

    def end_idle_helper(self) -> None:
        rush_is_over = time.monotonic() - self._last_rush >= HELPER_IDLE_SECONDS
        if self.is_idle and rush_is_over and len(self._processes) > 1:
            self._processes.pop().executor.shutdown(wait=False)
            self._room = asyncio.Semaphore(JOBS_AT_ONCE)

    def close(self) -> None:
        for process in self._processes:
            process.executor.shutdown(cancel_futures=True)

    def _start_helper(self) -> None:
        self._last_rush = time.monotonic()
        if len(self._processes) == 1 and os.cpu_count() != 1:
            self._processes.append(_Process(self._new_executor()))
            for _ in range(JOBS_AT_ONCE):
                self._room.release()

    async def _run_in(self, process: _Process, job: Callable[[], Result]) -> Result:
        executor = process.executor
        process.jobs += 1
        try:
            return await asyncio.wrap_future(executor.submit(job))
        except BrokenExecutor:
            if executor is process.executor:
                process.executor = self._new_executor()
            raise
        finally:
            process.jobs -= 1
