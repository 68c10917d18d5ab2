"""The homework's fairness and cost, and the calibration of its contest: `python -m benchmarks.homework --help`."""

import os
import time
from statistics import median
from typing import Any

import click
import numpy as np

from env_server.homework.feedback import part_text
from env_server.homework.judging import Homework, judge, prepare
from env_server.homework.practice import draw_worlds
from env_server.homework.results import Result
from env_server.homework.settings import DEFAULT_POINTS, HomeworkSettings
from env_server.sandbox import Sandbox, confined_sandbox
from env_server.simulation import lane_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import baselines, replay_returns, run_deviation
from env_server.simulation.simulator import Simulator, new_rng_states
from env_server.submissions import Program
from env_server.worlds import World
from mdp_core.display.terminal import print_table
from mdp_core.support.arrays import Floats
from tests.support.solutions import MISTAKES, STYLES, in_process, instant_solution, source

DEFAULTS = HomeworkSettings()
CORRECTNESS = HomeworkSettings(parts={part: points for part, points in DEFAULT_POINTS.items() if part != "contest"})
CLASS_SIZE = 300
CORES = 2
ENTRIES = {
    "no_learning": ("Random", "Persistent", "FixedPolicy"),
    "textbook": ("MyAgent",),
    "explorer": ("MyAgent",),
}


@click.group(invoke_without_command=True)
def main() -> None:
    """With no command, runs them all."""
    if click.get_current_context().invoked_subcommand is None:
        run()


def run() -> None:
    for command in (styles, mistakes, calibrate, cost):
        command.main([], standalone_mode=False)


@main.command()
@click.option("--keys", default=20)
def styles(keys: int) -> None:
    """Correct solutions under many keys, in process. The target is no lost part."""
    solutions = {style: in_process.load(source(style)) for style in STYLES}
    lost: dict[str, list[str]] = {style: [] for style in STYLES}
    for key in range(keys):
        homework = prepare(CORRECTNESS, key)
        for style, solution in solutions.items():
            lost[style] += in_process.lost_parts(solution, homework)
    print_table(("style", "keys", "parts lost"), [(style, keys, ", ".join(lost[style]) or "none") for style in STYLES])


@main.command()
@click.option("--key", default=1)
def mistakes(key: int) -> None:
    """Each planted mistake, in the sandbox. It must lose its own part, and no part that does not call it."""
    homework = prepare(CORRECTNESS.model_copy(update={"adp_seconds": 8}), key)
    sandbox = confined_sandbox(packages=CORRECTNESS.packages)
    rows = []
    for name, mistake in MISTAKES.items():
        result = _judge(homework, mistake.source(), sandbox)
        lost = {part for part, judged in result.parts.items() if not judged.passed}
        feedback = " ".join(" ".join(part_text(result, part) for part in lost if part == mistake.part).split())
        as_planned = mistake.part in lost and lost <= mistake.may_cost and mistake.named in feedback
        rows.append((name, ", ".join(sorted(lost)), "" if as_planned else "MISS"))
    print_table(("mistake", "parts lost", ""), rows)


@main.command()
@click.option("--world", default=DEFAULTS.world)
@click.option("--lanes", default=DEFAULTS.lanes)
@click.option("--episodes", default=DEFAULTS.episodes)
@click.option("--floor", default=float(DEFAULTS.floor))
@click.option("--full-mark", default=float(DEFAULTS.full_mark))
@click.option("--keys", default=4)
def calibrate(keys: int, **chosen: Any) -> None:
    """The contest's scores, luck and CPU time, in process, and the floor and full mark that they suggest."""
    settings = HomeworkSettings(**chosen)
    points_per_score = settings.parts["contest"] / (settings.full_mark - settings.floor)
    worlds = lane_worlds.draw_worlds(settings.world, keys * settings.lanes, seed=0)
    families = [world.name for world in worlds]
    rows = []
    for file, names in ENTRIES.items():
        for name in names:
            began = time.process_time()
            kind = getattr(in_process.load(source(file)), name)
            scores = _lane_scores(kind, worlds, settings.episodes)
            seconds = (time.process_time() - began) / keys
            luck = run_deviation(scores, families, settings.lanes)
            points = settings.contest_points(scores.mean())
            rows.append((f"{file}:{name}", scores.mean(), luck, points, luck * points_per_score, seconds))
    click.echo(f"\n{settings.world}, {settings.lanes} lanes × {settings.episodes} episodes, {keys} keys\n")
    print_table(("entry", "score", "its SD", "points", "their SD, at most", "CPU s"), rows, decimals=1)
    floor = max(score + 4 * luck for name, score, luck, *_ in rows if name.startswith("no_learning"))
    click.echo(f"\nThe floor should be at least {floor:.0f}, and the full mark near {rows[-1][1]:.0f}.")
    click.echo("Targets: textbook ADP earns 5 points or more within 60 s of CPU, and each SD is at most 2 points.")


@main.command()
def cost() -> None:
    """CPU time and memory in the sandbox. Our overhead is all that an instant solution would still cost."""
    homework = prepare(DEFAULTS, 1, *draw_worlds(DEFAULTS, 1))
    sandbox = confined_sandbox(packages=DEFAULTS.packages)
    programs = {
        "overhead": [instant_solution()] * 4,  # the first also loads our compiled loops
        "textbook": [source("textbook")],
        "textbook with the explorer": [source("textbook") + source("explorer")],
    }
    rows = []
    for name, texts in programs.items():
        measured = [_timed(homework, text, sandbox) for text in texts]
        result = measured[-1][0]
        seconds = median(seconds for _, seconds in measured)
        memory = max(part.usage.peak_memory_mb for part in result.parts.values() if part.usage)
        rows.append((name, result.score, seconds, memory, seconds * CLASS_SIZE / CORES / 60))
    print_table(("submission", "points", "CPU s", "MB", f"minutes for {CLASS_SIZE} on {CORES} cores"), rows, decimals=1)
    click.echo("\nTargets: an overhead under 3 s, and the textbook solution under 60 s and 600 MB.")


def _judge(homework: Homework, text: str, sandbox: Sandbox) -> Result:
    return judge(homework, Program({"my_agent.py": text.encode()}), sandbox)


def _timed(homework: Homework, text: str, sandbox: Sandbox) -> tuple[Result, float]:
    """The CPU time of the judge and of every process that it has waited for."""
    began = sum(os.times()[:4])
    result = _judge(homework, text, sandbox)
    return result, sum(os.times()[:4]) - began


def _lane_scores(kind: Any, worlds: list[World], episodes: int) -> Floats:
    masked = mask_worlds(worlds, 0)
    luck = new_rng_states(len(worlds), 0)
    actions = in_process.play(kind, masked, luck, episodes, [{}] * len(worlds))
    returns = replay_returns(Simulator(masked, luck, episodes), [actions])
    return np.maximum(baselines(masked).scores(returns.mean(axis=1)), 0)


if __name__ == "__main__":
    main()
