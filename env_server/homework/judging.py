"""Judges a submission. `prepare` once for a batch, then `judge` each submission, in any order or side by side."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from env_server.homework.cases import planning
from env_server.homework.cases.case import Case
from env_server.homework.cases.steps import estimate_model_cases
from env_server.homework.cases.trials import direct_utility_cases
from env_server.homework.display import printable
from env_server.homework.parts.adp_agent import judge_adp_agent
from env_server.homework.parts.adp_worlds import AdpRun, draw_adp_run
from env_server.homework.parts.contest import ContestWorlds, judge_contest
from env_server.homework.parts.functions import judge_functions
from env_server.homework.practice import draw_worlds, for_students, is_public
from env_server.homework.results import ContestRun, PartResult, Result
from env_server.homework.runner import Runner
from env_server.homework.settings import DEFAULT_WORLD, HomeworkSettings, Part
from env_server.sandbox import Sandbox
from env_server.simulation.masking import MaskedWorlds
from env_server.submissions.records import MAIN, RUN, Program
from env_server.submissions.run_file import run_command
from mdp_core.errors import UserError
from mdp_core.support.arrays import Ints

DRAW_CASES: dict[Part, Callable[[np.random.Generator], list[Case]]] = {
    "estimate_model": estimate_model_cases,
    "evaluate_policy": planning.evaluate_policy_cases,
    "improve_policy": planning.improve_policy_cases,
    "value_iteration": planning.value_iteration_cases,
    "solve_policy": planning.solve_policy_cases,
    "direct_utility": direct_utility_cases,
}
SECOND_TRY_LANES = 2
NO_MAIN_FILE = f"There is no {MAIN}, which this part needs."


@dataclass(frozen=True)
class Homework:
    """All that is the same for every submission. It can be pickled, and holds the answers, so keep it secret."""

    settings: HomeworkSettings
    cases: Mapping[Part, list[Case]]
    adp_run: AdpRun
    worlds: ContestWorlds | None
    public_worlds: ContestWorlds | None
    """Where a crash in secret worlds is tried again. None if `worlds` are public themselves."""
    agent_seed: int


def prepare(
    settings: HomeworkSettings,
    key: int,
    masked: MaskedWorlds | None = None,
    luck: Ints | None = None,
    *,
    secret: bool = True,
) -> Homework:
    """`key` draws the inputs, and should have 128 secret bits. Only the contest part needs `masked` and `luck`."""
    cases = {part: draw(_rng(key, part)) for part, draw in DRAW_CASES.items() if part in settings.parts}
    worlds = None
    public_worlds = None
    if "contest" in settings.parts:
        if masked is None or luck is None:
            raise ValueError("The contest part needs masked worlds and luck.")
        worlds = ContestWorlds.of(masked, luck)
        public_worlds = _public_worlds(settings) if secret else None
    agent_seed = int(_rng(key, "agent").integers(2**31))
    return Homework(settings, cases, draw_adp_run(_rng(key, "adp_agent")), worlds, public_worlds, agent_seed)


def judge(
    homework: Homework,
    program: Program,
    sandbox: Sandbox,
    on_part: Callable[[Part, PartResult], object] = lambda part, result: None,
) -> Result:
    """Whatever a submission does becomes feedback. Only a fault of the sandbox itself raises SandboxError."""
    runner = Runner(program, homework.settings, sandbox, homework.agent_seed)
    parts: dict[Part, PartResult] = {}
    run: ContestRun | None = None

    def record(part: Part, result: PartResult) -> None:
        parts[part] = result
        on_part(part, result)

    for part, result in _judge_python_parts(homework, runner):
        record(part, result)
    if homework.worlds and (reason := _why_no_entry(runner)):
        record("contest", PartResult.lost(homework.settings.parts["contest"], reason))
    elif homework.worlds:
        result, run = judge_contest(runner, homework.worlds, homework.public_worlds)
        record("contest", result)
    return Result(parts=parts, contest=run, notes=tuple(map(printable, program.notes)))


def refused(settings: HomeworkSettings, reason: str) -> Result:
    """The result of a submission that could not be read at all."""
    return Result(parts={part: PartResult.lost(most, printable(reason)) for part, most in settings.parts.items()})


def _judge_python_parts(homework: Homework, runner: Runner) -> Iterator[tuple[Part, PartResult]]:
    """Every part but the contest."""
    if MAIN not in runner.program.files:
        missing = refused(homework.settings, NO_MAIN_FILE).parts
        yield from ((part, result) for part, result in missing.items() if part != "contest")
        return
    yield from judge_functions(runner, homework.cases)
    if "adp_agent" in homework.settings.parts:
        yield "adp_agent", judge_adp_agent(runner, homework.adp_run)


def _why_no_entry(runner: Runner) -> str | None:
    if not runner.enters_by_command:
        return None if MAIN in runner.program.files else f"{NO_MAIN_FILE} This round takes no {RUN}."
    try:
        run_command(runner.program)
    except UserError as error:
        return str(error)
    return None


def _public_worlds(settings: HomeworkSettings) -> ContestWorlds:
    practice = for_students(settings)
    world = practice.world if is_public(practice.world) else DEFAULT_WORLD
    return ContestWorlds.of(*draw_worlds(practice.model_copy(update={"world": world, "lanes": SECOND_TRY_LANES}), 0))


def _rng(key: int, purpose: str) -> np.random.Generator:
    """A submission sees what is drawn. The hash keeps that from telling anything about the key's other uses."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(f"homework {key} {purpose}".encode()).digest()))
