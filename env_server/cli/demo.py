"""`env-server demo`."""

import secrets
from pathlib import Path
from typing import Any

import click

from env_server.cli.common import EPISODES, load, world_options
from env_server.cli.watch import PAGE, STARTING
from mdp_core.display.commands import PICTURE, SEED, json_option
from mdp_core.display.terminal import note, print_json, progress_bar


@click.command()
@click.argument("spec", metavar="[WORLD]", default="grid-city")
@click.option("--agent", default="adp", help="The learner: adp:xi=0.9, file.py:Class or cmd:COMMAND.")
@click.option("--episodes", type=EPISODES, default=500, metavar="N")
@click.option("--seed", type=SEED, metavar="N", help="Repeat a demo exactly.")
@click.option("--plot", "figure", type=PICTURE, default="demo.png", help="Where to save the figure.")
@click.option("--watch", "page", type=PAGE, help="Also save a page that replays the training (.html).")
@world_options
@json_option
def demo(
    spec: str,
    agent: str,
    episodes: int,
    seed: int | None,
    figure: Path,
    page: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Let an agent process learn WORLD, then show what it learned beside the truth."""
    from env_server.cli.demo_report import LiveReport, print_comparison
    from env_server.evaluation.demo import plot, run_demo

    note(STARTING)
    seed = secrets.randbits(63) if seed is None else seed
    world = load(spec, **given)
    if page:
        from env_server.watch.scene import check_fits_page  # pages load SciPy

        check_fits_page(world)
    click.echo(f"This process hides {world.name} behind gRPC. Another one learns it, and sees only:\n", err=as_json)
    with progress_bar("episodes") as progress:
        report = LiveReport(episodes, progress, to_stderr=as_json)
        result = run_demo(world, agent, episodes, seed, [report], with_snapshots=page is not None)
    click.echo(result.training.output, nl=False, err=as_json)
    if not as_json:
        print_comparison(result)
    plot(result, figure)
    click.echo(f"Saved {figure}", err=as_json)
    if page:
        from env_server.watch.training import training_page

        training_page(world, [result.training]).save(page)
        click.echo(f"Saved {page}. Open it in a browser to watch the agent learn.", err=as_json)
    if as_json:
        print_json(
            {
                "learned_return": result.learned.expected,
                "optimal_return": result.learned.optimum,
                "policy_is_inferred": result.policy_is_inferred,
                "seed": seed,
                "figure": str(figure),
            }
        )
