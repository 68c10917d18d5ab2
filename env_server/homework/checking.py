"""A student's own check: the same judge, on public inputs and worlds, and without confinement."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from env_server.homework.handout import carried_settings
from env_server.homework.judging import judge, prepare
from env_server.homework.practice import draw_worlds
from env_server.homework.results import PartResult, Result
from env_server.homework.settings import HomeworkSettings, Part
from env_server.sandbox import Unconfined
from env_server.simulation.run_size import check_run_size
from env_server.submissions import Program, read_program
from env_server.submissions.records import MAIN, RUN
from env_server.worlds.catalog import open_source
from env_server.worlds.changes import Changes
from mdp_core.errors import UserError, choices

NO_SETTINGS = "There is no `# /// homework` block, so the default settings apply. Your course's may differ."


def read_own_work(path: Path) -> tuple[Program, HomeworkSettings]:
    """The program as the judge would read it, and the settings that it carries."""
    program = read_program(path)
    source = b"\n".join(program.files.get(name, b"") for name in (MAIN, RUN))
    if settings := carried_settings(source.decode("utf-8-sig", errors="replace"), path):
        return program, settings
    return replace(program, notes=(*program.notes, NO_SETTINGS)), HomeworkSettings()


def with_only(settings: HomeworkSettings, parts: Sequence[str]) -> HomeworkSettings:
    """With no parts named, all of them."""
    wanted = [part.replace("-", "_") for part in parts]
    for part in wanted:
        if part not in settings.parts:
            raise UserError(f"This homework has no part {part!r}. {choices(part, settings.parts)}")
    chosen = {part: points for part, points in settings.parts.items() if part in wanted or not wanted}
    return settings.model_copy(update={"parts": chosen})


def check(
    program: Program,
    settings: HomeworkSettings,
    seed: int,
    folder: Path,
    on_part: Callable[[Part, PartResult], object],
) -> Result:
    """`folder` is where a practice world's file is looked for."""
    sandbox = Unconfined(packages=settings.packages)
    if "contest" in settings.parts:
        source = open_source(settings.world, folder=folder)
        check_run_size(source, settings.lanes, settings.episodes, Changes.of(settings))
    masked, luck = draw_worlds(settings, seed, folder) if "contest" in settings.parts else (None, None)
    return judge(prepare(settings, seed, masked, luck, secret=False), program, sandbox, on_part)


def time_warning(settings: HomeworkSettings, part: Part, result: PartResult) -> str | None:
    used = result.usage.cpu_seconds if result.usage else 0
    allowed = settings.cpu_seconds(part)
    if result.passed and used > allowed / 2:
        return f"The process that ran {part} used {used:.0f} of its {allowed:g} s of CPU time. Grading may be slower."
    return None
