"""The server's stock of spare worlds, which spares a class the wait for its draws when a scored round opens."""

import asyncio
import time
from contextlib import suppress

from env_server.contest.runs.spares import Demand, Spare, demands, draw_spare
from env_server.contest.server.worker import Worker
from env_server.server.run import Refusal

MOST_BYTES = 80_000_000  # enough for 300 entrants in the assignment preset
PAUSE_SECONDS = 5  # between looks at what the rounds need


class Stock:
    """Is filled while the worker has nothing else to do. Each spare is given out once."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._spares: dict[str, list[Spare]] = {}
        self._filling: asyncio.Task[None] | None = None
        self._next_look = 0.0

    def take(self, round_name: str) -> Spare | None:
        spares = self._spares.get(round_name)
        return spares.pop() if spares else None

    async def tick(self) -> None:
        """Starts filling in the background, if that is due."""
        is_filling = self._filling and not self._filling.done()
        if not is_filling and self._worker.is_idle and time.monotonic() >= self._next_look:
            self._filling = asyncio.create_task(self.fill())

    async def fill(self) -> None:
        """Returns once the stock is full, or an entrant needs the worker."""
        self._next_look = time.monotonic() + PAUSE_SECONDS
        with suppress(Refusal, RuntimeError):  # the worker has logged its fault, or the server is stopping
            needed = await self._worker.do(demands)
            self._spares = {name: self._still_needed(name, demand) for name, demand in needed.items()}
            for round_name, demand in needed.items():
                await self._fill_round(round_name, demand)

    def _still_needed(self, round_name: str, demand: Demand) -> list[Spare]:
        fitting = [spare for spare in self._spares.get(round_name, []) if spare.source_digest == demand.source_digest]
        return fitting[: demand.runs]

    async def _fill_round(self, round_name: str, demand: Demand) -> None:
        spares = self._spares[round_name]
        for _ in range(demand.runs - len(spares)):
            held = sum(len(spare.archive) for each in self._spares.values() for spare in each)
            if held >= MOST_BYTES or not self._worker.is_idle:
                return
            spare = await self._worker.do(draw_spare, round_name)
            if spare is None:
                return
            spares.append(spare)
