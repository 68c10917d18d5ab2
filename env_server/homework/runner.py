"""The jobs that run a student's program."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from env_server.homework.endings import MARKER
from env_server.homework.settings import HomeworkSettings
from env_server.sandbox import Job, Limits, Sandbox
from env_server.submissions.records import MAIN, RUN, Program
from env_server.submissions.run_file import run_command


@dataclass(frozen=True)
class Runner:
    """A program, with all that is needed to run it. Each job gets a fresh copy of its files."""

    program: Program
    settings: HomeworkSettings
    sandbox: Sandbox
    seed: int
    """For the program's own random numbers. It tells nothing about the key."""

    @property
    def enters_by_command(self) -> bool:
        return RUN in self.program.files and self.settings.run_commands

    def functions_job(self) -> Job:
        return self._python_job(self.settings.function_seconds, talks=True)

    def adp_job(self, settings_by_lane: Sequence[Mapping[str, float]], episodes: int) -> Job:
        return self._python_job(self.settings.adp_seconds, agent="ADPAgent", lanes=settings_by_lane, episodes=episodes)

    def contest_job(self, lanes: int) -> Job:
        seconds = self.settings.contest_seconds
        if self.enters_by_command:
            return self._job(run_command(self.program), seconds)
        return self._python_job(seconds, agent="MyAgent", lanes=[{}] * lanes, episodes=self.settings.episodes)

    def _python_job(self, cpu_seconds: float, talks: bool = False, **order: object) -> Job:
        order |= {"file": MAIN, "seed": self.seed, "cpu_seconds": cpu_seconds, "marker": MARKER}
        return self._job(["python", "-P", "-m", "agent_client.homework", json.dumps(order)], cpu_seconds, talks)

    def _job(self, command: list[str], cpu_seconds: float, talks: bool = False) -> Job:
        limits = Limits(cpu_seconds, self.settings.idle_seconds, self.settings.memory_mb)
        return Job(command, self.program.files, {"BLACKBOX_SEED": str(self.seed)}, talks=talks, limits=limits)
