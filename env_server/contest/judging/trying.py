"""`contest check` with other people's code: an agent's file in the sandbox, or a whole submission on trial."""

import re
import secrets
from pathlib import Path

from env_server.contest.folder.contest import Contest
from env_server.contest.runs.sources import source_of
from env_server.contest.state.rounds import Round
from env_server.evaluation.agent_process import COMMAND_PREFIX, command_for_any_run
from env_server.homework.judging import judge, prepare
from env_server.homework.results import Result
from env_server.homework.settings import JudgingRules
from env_server.sandbox import Job, Limits, Sandbox, confined_sandbox
from env_server.submissions import read_program
from env_server.submissions.records import MAIN
from mdp_core.formats.specs import split_spec

AGENT_LIMITS = Limits(cpu_seconds=3600, idle_seconds=60, memory_mb=2000)  # one process plays hundreds of worlds


def sandbox_for(contest: Contest, round_: Round) -> Sandbox:
    """Raises NoSandboxError where there is none."""
    return confined_sandbox((round_.rules.judging or JudgingRules()).packages, [contest.folder])


def agent_file(agent: str) -> Path | None:
    """The file of an agent that is given as `file.py:Class`, or as `module:Class` with the module in this folder."""
    if agent.startswith(COMMAND_PREFIX):
        return None
    place = split_spec(agent)[0].rpartition(":")[0]
    if place.lower().endswith(".py"):
        return Path(place).expanduser()
    module = Path(f"{place.replace('.', '/')}.py")
    is_module = all(word.isidentifier() for word in place.split("."))
    return module if is_module and module.is_file() else None


def is_built_in(agent: str) -> bool:
    """Whether it is a plain name, with any settings. Every other form of AGENT names code to run."""
    return not agent.startswith(COMMAND_PREFIX) and re.fullmatch(r"[\w-]+", split_spec(agent)[0]) is not None


def is_submission(agent: str) -> bool:
    """Whether it names a file, folder or zip, with no class. A built-in agent's name comes before a folder's."""
    return Path(agent).exists() and any(mark in agent for mark in "./\\")


def confined_agent(agent: str, path: Path) -> Job:
    """The file, with the neighbours that it imports, as a program that plays whatever run it is offered."""
    name, pairs = split_spec(agent)
    spec = ":".join(filter(None, (MAIN, name.rpartition(":")[2], ",".join(pairs))))
    return Job(command_for_any_run(spec), read_program(path).files, limits=AGENT_LIMITS)


def judge_on_trial(contest: Contest, round_: Round, path: Path, sandbox: Sandbox) -> Result:
    """Under the round's rules, on inputs and worlds of its own. Nothing is stored."""
    worlds = source_of(contest, round_).draw(round_.rules.lanes)
    homework = prepare(round_.rules.homework, secrets.randbits(128), worlds.masked, worlds.rng_states, secret=False)
    return judge(homework, read_program(path), sandbox)
