"""Running a training at the terminal: progress while it plays, then the summary and the files."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import numpy as np

from agent_client.cli.watchers import ProgressUpdater, StepPrinter
from agent_client.training.result import Result
from agent_client.training.session import Training, Watcher
from agent_client.training.snapshots import SnapshotTaker
from mdp_core.display.terminal import print_json, print_table, progress_bar
from mdp_core.formats.snapshots import write_snapshots
from mdp_core.support.outputs import unused_old_name
from mdp_core.support.statistics import mean_and_margin


@dataclass(frozen=True)
class Outputs:
    """What the user has asked to see and to save."""

    as_json: bool
    quiet: bool
    show_steps: int
    returns: Path | None
    plot: Path | None
    trials: Path | None
    save: list[Path] = field(default_factory=list)
    snapshots: Path | None = None
    learner_for_demo: Path | None = None
    local_seed: str | None = None
    """The seed of a local server's labels, if the user has not chosen it."""

    @property
    def users_files(self) -> list[Path]:
        return [path for path in (*self.save, self.returns, self.plot, self.trials) if path]

    def print_json(self, report: dict[str, Any]) -> None:
        if self.as_json:
            print_json(report)


def play_and_report(training: Training, outputs: Outputs) -> dict[str, Any]:
    """Plays, writes the files and prints the summary. Returns what `--json` prints in place of that summary."""
    result = _play(training, outputs)
    values = _policy_values(result)
    if not outputs.as_json:
        _print_summary(result, training.name)
        if values:
            print_table(("state", "value"), sorted(values.items()), most=50)
    report = {
        "returns": result.returns,
        "steps": result.steps,
        "seconds": result.seconds,
        "score": result.score,
        "agent": None if result.already_played else training.name,
        "labels_id": result.labels_id,
    }
    return report | {"values": values} if values else report


def _play(training: Training, outputs: Outputs) -> Result:
    watchers: list[Watcher] = []
    if outputs.trials:
        from agent_client.trials import TrialRecorder  # a sandbox for homework has no such module

        recorder = TrialRecorder()
        watchers.append(lambda _training, step: recorder(step))
    if outputs.snapshots:
        taker = SnapshotTaker(training.task.episodes)
        watchers.append(taker)
    if outputs.show_steps:
        watchers.append(StepPrinter(outputs.show_steps))
    try:
        with ExitStack() as stack:
            if not (outputs.quiet or training.already_played):
                update = stack.enter_context(progress_bar(f"{training.name}: episodes"))
                watchers.append(ProgressUpdater(update, outputs.show_steps))
            return training.play(watchers, agents_wanted=False)
    finally:  # after Ctrl-C or a lost server too, so that what was learned is kept
        if training.episodes:
            if training.episodes < training.total_episodes:
                _keep_earlier_files(training, outputs)
            if outputs.trials:
                recorder.write(outputs.trials)
            if outputs.snapshots:
                write_snapshots(outputs.snapshots, taker.snapshots)
            _write_files(training.result(), outputs)
            _name_files(outputs)


def _keep_earlier_files(training: Training, outputs: Outputs) -> None:
    """What an unfinished training leaves may be worth less than the files that it would replace."""
    if outputs.users_files:
        click.echo(f"\nStopped after {training.episodes:,} of {training.total_episodes:,} episodes.", err=True)
    for path in outputs.users_files:
        if path.is_file():
            click.echo(f"The earlier {path} is kept as {shutil.copy2(path, unused_old_name(path))}.", err=True)


def _name_files(outputs: Outputs) -> None:
    if written := [str(path) for path in outputs.users_files if path.exists()]:
        click.echo(f"Saved {', '.join(written)}.", err=True)
    if outputs.save and outputs.local_seed:
        click.echo(f"To load what was learned, give the same world and --seed {outputs.local_seed}", err=True)


def _write_files(result: Result, outputs: Outputs) -> None:
    if outputs.returns:
        result.write_returns(outputs.returns)
    for path in filter(None, (*outputs.save, outputs.learner_for_demo)):
        result.save(path)
    if outputs.plot and result.table().size:
        result.plot(outputs.plot)


def _policy_values(result: Result) -> dict[int, float]:
    """What a passive learner has found. Other agents give nothing."""
    values = getattr(result.agent, "values", None)
    return values() if result.agent.follows_policy and callable(values) else {}


def _print_summary(result: Result, name: str) -> None:
    returns = result.table()
    lanes, episodes = returns.shape
    played = f"{episodes:,} episodes" + (f" in each of {lanes:,} lanes" if lanes > 1 else "")
    if result.already_played:
        click.echo(f"That run had {played}: {result.steps:,} steps.")
    else:
        rate = result.steps / result.seconds
        click.echo(f"{name} played {played}: {result.steps:,} steps in {result.seconds:.1f} s ({rate:,.0f} steps/s).")
    tenth = max(1, episodes // 10)
    parts = {f"first {tenth}": returns[:, :tenth], f"last {tenth}": returns[:, -tenth:], "all": returns}
    for title, part in parts.items():
        mean, margin = mean_and_margin(part.mean(axis=1))
        interval = "" if np.isnan(margin) else f" ± {margin:.3f}"
        click.echo(f"  mean total reward, {title + ':':12}{mean:9.3f}{interval}")
