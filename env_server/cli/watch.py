"""`env-server watch`."""

import os
import secrets
import sys
import webbrowser
from pathlib import Path
from typing import Any

import click

from env_server.cli.common import load, world_options
from mdp_core.display.commands import SEED, Output, json_option
from mdp_core.display.terminal import note, print_json, progress_bar
from mdp_core.errors import UserError

PAGE = Output(".html", ".htm")
STARTING = "Starting. The first time, compiling the inner loops takes about ten seconds."


@click.command()
@click.argument("spec", metavar="[WORLD]", default="grid-city")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    default=["adp"],
    help="adp:xi=0.9, file.py:Class or cmd:COMMAND. Give it twice for two agents side by side.",
)
@click.option("--episodes", type=int, default=500, metavar="N")
@click.option("--seed", type=SEED, metavar="N", help="Repeat a training exactly.")
@click.option("--out", type=PAGE, default="watch.html", help="Where to save the page.")
@click.option("--no-open", is_flag=True, help="Do not open the page in a browser.")
@world_options
@json_option
def watch(
    spec: str,
    agents: tuple[str, ...],
    episodes: int,
    seed: int | None,
    out: Path,
    no_open: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Record an agent learning WORLD, as one page that plays, rewinds and works offline."""
    from env_server.evaluation.observers import EpisodeProgress
    from env_server.watch.training import FailedTraining, watch_training

    note(STARTING)
    seed = secrets.randbits(63) if seed is None else seed
    world = load(spec, **given)
    try:
        with progress_bar("episodes") as progress:
            observers = [EpisodeProgress(episodes * len(agents), progress)]
            page = watch_training(world, agents, episodes, seed, observers, echo=note)
    except FailedTraining as failure:
        failure.page.save(out)
        raise UserError(f"{failure}\n\nSaved {out}, up to the failure. To repeat it, add --seed {seed}") from None
    page.save(out)
    for text in page.data["notes"]:
        note(text)
    click.echo(f"Saved {out}. To record the same training again, add --seed {seed}", err=as_json)
    if as_json:
        print_json({"page": str(out), "seed": seed})
    if not no_open:
        open_in_browser(out)


def open_in_browser(path: Path) -> None:
    """Does nothing on a machine with no screen, where a text browser would take over the terminal."""
    if sys.platform in ("win32", "darwin") or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(path.resolve().as_uri())
