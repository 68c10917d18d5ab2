"""`agent-client score`. The worlds and the scoring are `env-server`'s, which runs as a process."""

from pathlib import Path
from typing import Any

import click

from agent_client.cli.training import AGENT_HELP
from agent_client.cli.user_code import running_user_code
from mdp_core.display.commands import json_option
from mdp_core.display.score_options import score_options
from mdp_core.display.terminal import note, print_json, progress_bar
from mdp_core.formats.specs import parse_options


@click.command()
@click.option("--agent", metavar="AGENT", help=AGENT_HELP)
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A setting of the agent.")
@score_options
@click.option("--quiet", is_flag=True, help="Show no progress.")
@json_option
def score(
    agent: str | None,
    pairs: tuple[str, ...],
    seed: int | None,
    debrief: Path | None,
    quiet: bool,
    as_json: bool,
    **run_choices: Any,
) -> None:
    """Play a run of contest size offline, on fresh worlds, and score it as a contest would."""
    from agent_client.cli.watchers import ProgressUpdater
    from agent_client.remote.connecting import connect
    from agent_client.remote.scoring_server import ScoringServer
    from agent_client.training.factory import AgentFactory
    from agent_client.training.opening import open_training
    from agent_client.training.seeding import seeded_globals

    with running_user_code(as_json), seeded_globals(seed):
        # An error in the agent's file comes first, before any wait for the worlds.
        factory = AgentFactory(agent, parse_options(pairs))
        with ScoringServer({"seed": seed, "debrief": debrief, "who": factory.name, **run_choices}) as server:
            factory.load_compiled_code()
            with connect(server.wait_for_address()) as env, progress_bar(f"{factory.name}: episodes") as update:
                training = open_training(env, factory, episodes=1, lanes=1, repeats=1, seed=seed)  # the run is fixed
                training.play([] if quiet else [ProgressUpdater(update, quiet_steps=0)])
            report = server.next_report()
            if not as_json:
                click.echo(_summary(factory.name, report))
            if debrief:
                server.next_report()
                note(f"Wrote {debrief}.")
    if as_json:
        print_json(report | {"agent": factory.name, "steps": training.steps})


def _summary(name: str, report: dict[str, Any]) -> str:
    margin = "" if report["margin"] is None else f" ± {report['margin']:.1f}"
    return (
        f"{name} scored {report['score']:.1f}{margin}, in {report['lanes']:,} worlds of {report['world']} with "
        f"{report['episodes']:,} episodes each.\n0 is blind play and 100 is optimal play from the first step."
    )
