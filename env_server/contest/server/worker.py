"""Runs the server's slow jobs in another process, so that nobody's steps wait for them."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import ContestSettings
from env_server.contest.server import jobs
from env_server.contest.server.processes import Processes
from env_server.contest.store.database import StoreError
from env_server.contest.store.runs import DamagedRunError
from env_server.logs import QuietLog
from env_server.server.run import Refusal
from mdp_core.errors import UserError
from mdp_core.support.processes import worker_pool

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

CANNOT_WRITE = "The server cannot write to its disk, so nothing was changed. Tell your instructor, and try again."


def one_process() -> Executor:
    return worker_pool(1)


class Worker:
    """Does jobs in the order in which they came, and turns a job's failure into a refusal that tells no secret."""

    def __init__(self, contest: Contest, new_executor: Callable[[], Executor]) -> None:
        self._contest = contest
        self._processes = Processes(new_executor)
        self._log = QuietLog(logging.ERROR)

    @property
    def is_idle(self) -> bool:
        return self._processes.is_idle

    def warm_up(self) -> None:
        """Also proves that the rounds can be played."""
        faults = self._processes.run_now(
            partial(_run, self._contest.folder, self._contest.settings, jobs.warm_up, (), {})
        )
        for fault in faults:
            self._log("%s", fault)

    async def do(
        self, job: Callable[Concatenate[Contest, Arguments], Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        try:
            return await self._processes.run(
                partial(_run, self._contest.folder, self._contest.settings, job, args, kwargs)
            )
        except StoreError as error:
            self._log("%s", error)
            raise Refusal("RESOURCE_EXHAUSTED", CANNOT_WRITE) from None
        except DamagedRunError as error:
            self._log("A stored run is damaged: %s. `contest status` shows whose.", error)
            raise Refusal("FAILED_PRECONDITION", "The record of this run is damaged. Tell your instructor.") from None
        except UserError as error:  # its text may tell of the world
            self._log("A run could not be opened. %s", error)
            raise Refusal("FAILED_PRECONDITION", "This round's settings have a fault. Tell your instructor.") from None
        except BrokenExecutor:
            raise Refusal("UNAVAILABLE", "The server is recovering. Send the request again.") from None

    def tick(self) -> None:
        self._processes.end_idle_helper()

    def close(self) -> None:
        self._processes.close()


def _run(folder: Path, settings: ContestSettings, job: Callable[..., Result], args: Any, kwargs: Any) -> Result:
    with Contest(folder, settings) as contest:
        return job(contest, *args, **kwargs)
