"""When the worker has a helper. Threads stand in for its processes."""

import asyncio
import threading
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing

import pytest

from env_server.contest.server import processes
from env_server.contest.server.processes import RUSH, Processes


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(processes, "HELPER_IDLE_SECONDS", 0)
    with closing(Processes(lambda: ThreadPoolExecutor(1))) as pool:
        yield pool


async def threads_used(pool, jobs):
    return set(await asyncio.gather(*(pool.run(threading.current_thread) for _ in range(jobs))))


def test_a_helper_works_only_in_a_rush_and_ends_after_it(pool):
    async def two_rushes():
        alone = await threads_used(pool, RUSH - 1)
        assert len(alone) == 1
        for _ in range(2):
            rush = asyncio.ensure_future(threads_used(pool, 2 * RUSH))
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            pool.end_idle_helper()  # too early
            (helper,) = await rush - alone
            pool.end_idle_helper()
            helper.join()
            assert await threads_used(pool, RUSH - 1) == alone

    asyncio.run(two_rushes())


def test_a_process_that_dies_is_replaced(pool):
    def die():
        raise BrokenExecutor

    async def before_and_after():
        before = await threads_used(pool, 1)
        with pytest.raises(BrokenExecutor):
            await pool.run(die)
        assert await threads_used(pool, 1) != before

    asyncio.run(before_and_after())
