"""`env-server score`, which does the server's part of `agent-client score`."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from env_server.contest.folder.presets import PRESETS
from mdp_core.display.score_options import score_options
from mdp_core.display.terminal import print_json
from mdp_core.errors import UserError, choices
from mdp_core.support.processes import LISTENING

if TYPE_CHECKING:
    from env_server.evaluation.offline_run import OfflineRun


@click.command(hidden=True)
@click.option("--who", default="Your agent", help="The agent's name in the debrief.")
@score_options
def score(who: str, preset: str, debrief: Path | None, seed: int | None, encoding: str | None, **given: Any) -> None:
    """Serve one run on fresh worlds. Print a line of JSON with its score, and another when its debrief is written."""
    from env_server.evaluation.offline_run import OfflineRun
    from env_server.server.listener import Server
    from env_server.worlds.catalog import open_source
    from env_server.worlds.changes import Changes
    from mdp_core.formats.settings import checked

    rules = _rules_of(preset) | {key: value for key, value in given.items() if value is not None}
    size = {key: rules[key] for key in ("world", "lanes", "episodes")}
    changes = checked(Changes, {key: rules[key] for key in Changes.model_fields if key in rules}, size["world"])
    run = OfflineRun(open_source(size["world"], encoding=encoding), size["lanes"], size["episodes"], changes, seed)
    with Server(run.source) as server:
        click.echo(LISTENING + server.address)
        run.ended.wait()
        try:
            print_json({**run.score()._asdict(), "preset": preset, **size})
            if debrief:
                _write_debrief(run, who, f"An offline run on {size['world']}", debrief)
                print_json({"debrief": str(debrief)})
        except UserError as error:
            print_json({"error": str(error)})
        threading.Event().wait()  # the last reply may still be on its way, so the client ends this process


def _write_debrief(run: "OfflineRun", who: str, title: str, path: Path) -> None:
    from env_server.watch.debrief.legends import legend_of
    from env_server.watch.debrief.report import PlayedRun, debrief_page

    legends = [legend_of(world) for world in run.worlds]
    played = PlayedRun(run.masked, legends, run.rng_states, run.episodes, [run.log.actions])
    debrief_page(played, who, title).save(path)


def _rules_of(preset: str) -> dict[str, Any]:
    from env_server.contest.folder.handouts import HOMEWORK
    from env_server.homework.settings import HomeworkSettings

    presets = {**PRESETS, HOMEWORK: HomeworkSettings().model_dump(exclude_none=True, warnings=False)}
    if preset not in presets:
        raise UserError(f"There is no preset {preset!r}. {choices(preset, presets)}")
    return presets[preset]
