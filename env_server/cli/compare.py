"""`env-server compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from env_server.cli.common import EPISODES
from env_server.server.limits import MAX_LANES
from mdp_core.display import terminal
from mdp_core.display.change_options import change_options
from mdp_core.display.commands import CSV, PICTURE, SEED, Amount, Output, json_option
from mdp_core.display.reading import encoding_option
from mdp_core.display.terminal import note
from mdp_core.errors import UserError
from mdp_core.support.outputs import check_writable

if TYPE_CHECKING:
    from env_server.evaluation.compare import JobResult
    from env_server.suite.card import Card

BUILT_IN = ("optimistic-adp", "adp", "q-learning")
ONLY_WITH_SUITE = ("report", "alone")


class CommandWithLists(click.Command):
    """Reads `--world a b` as `--world a --world b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            last_option = spread[-2] if len(spread) >= 2 else None
            if last_option in ("--world", "--agent") and not word.startswith("-"):
                spread.append(last_option)
            spread.append(word)
        return super().parse_args(ctx, spread)


@click.command(cls=CommandWithLists)
@click.option("--world", "specs", multiple=True, default=["grid-city"], metavar="W...", help="One or more worlds.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    default=BUILT_IN,
    metavar="A...",
    help="One or more agents: adp:xi=0.9, file.py:Class or cmd:COMMAND.",
)
@click.option("--repeats", type=click.IntRange(1, MAX_LANES), default=20, metavar="R", help="Independent learners.")
@click.option("--episodes", type=EPISODES, default=200, metavar="N")
@click.option("--seed", type=SEED, default=0, metavar="N", help="Draws the families' worlds, the labels and the luck.")
@change_options
@encoding_option
@click.option("--csv", type=CSV, metavar="FILE", help="Where to save each episode's regret.  [default: compare.csv]")
@click.option("--plot", type=PICTURE, metavar="FILE", help="Where to save the curves.  [default: compare.png]")
@click.option("--suite", is_flag=True, help="Score each agent's skills from 0 to 100, on a fixed set of worlds.")
@click.option("--report", type=Output(".html"), help="Where to save the suite's page.  [default: report.html]")
@click.option("--alone", is_flag=True, help="Leave the built-in agents out of the suite, which saves their time.")
@click.option(
    "--timeout",
    type=Amount(most=1e6),
    default=60.0,
    metavar="SECONDS",
    help="An agent that takes no step for this long has hung.",
)
@click.option(
    "--workers", type=click.IntRange(1, 61), metavar="N", help="Local jobs at a time.  [default: the cores, up to 8]"
)
@click.option("--dask", metavar="ADDRESS", help="Run the jobs on this Dask scheduler's cluster.")
@json_option
def compare(
    specs: tuple[str, ...],
    agents: tuple[str, ...],
    repeats: int,
    episodes: int,
    seed: int,
    encoding: str | None,
    csv: Path | None,
    plot: Path | None,
    suite: bool,
    report: Path | None,
    alone: bool,
    timeout: float,
    workers: int | None,
    dask: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure agents' regret: the return that they lose while learning. With --suite, write their report card."""
    from env_server.evaluation import compare
    from env_server.suite.card import play_suite
    from env_server.suite.report import report_page
    from env_server.worlds.changes import Changes
    from mdp_core.formats.settings import checked

    distinct = list(dict.fromkeys(agents))
    if suite:
        _refuse(("specs", "repeats", "episodes", "encoding", *given), "cannot go with --suite, whose runs are fixed")
        report = report or _default("report.html")
    else:
        _refuse(ONLY_WITH_SUITE, "needs --suite")
        csv = csv or _default("compare.csv")
        plot = plot or _default("compare.png")
    changes = checked(Changes, {key: value for key, value in given.items() if value is not None}, "The options")
    for_comparison = [agent for agent in BUILT_IN if agent not in agents and not alone]
    with compare.executor(workers, dask, timeout, note) as pool, terminal.progress_bar("jobs") as progress:
        if suite:
            card = play_suite(distinct, seed, timeout, pool, progress, built_in=for_comparison)
            results = card.results
        else:
            worlds = {spec: spec for spec in specs}
            results = compare.compare(
                worlds, distinct, repeats, episodes, seed, timeout, pool, progress, changes, encoding
            )
    for remark in compare.remarks_on(results):
        note(f"{remark.agent} on {', '.join(remark.worlds)}: {remark.text}\n")
    if suite:
        _print_card(card, as_json)
    else:
        _print_regrets(results, repeats, episodes, as_json)
    failures = sum(result.error is not None for result in results)
    if failures < len(results):
        if report:
            report_page(card, for_comparison).save(report)
        if csv:
            compare.write_csv(results, csv)
        if plot:
            compare.plot(results, plot)
        note(f"Saved {' and '.join(str(path) for path in (report, csv, plot) if path)}")
    if failures:
        raise UserError(f"{failures} of {len(results)} jobs failed, as told above.")


def _refuse(names: Sequence[str], reason: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise UserError(f"{option.opts[0]} {reason}.")


def _default(name: str) -> Path:
    check_writable(Path(name))
    return Path(name)


def _print_regrets(results: "list[JobResult]", repeats: int, episodes: int, as_json: bool) -> None:
    summaries = [result.summary() for result in results]
    if as_json:
        terminal.print_json({"episodes": episodes, "repeats": repeats, "results": summaries})
        return
    rows = ((s["world"], s["agent"], "failed" if s["error"] else s["regret"], s["margin"]) for s in summaries)
    terminal.print_table(("world", "agent", f"regret over {episodes} episodes", "± 95%"), rows, decimals=2)


def _print_card(card: "Card", as_json: bool) -> None:
    if as_json:
        terminal.print_json(card.summary())
        return
    rows = [
        (agent, *(found.score if found else "failed" for found in scores.values()), card.overall(agent))
        for agent, scores in card.scores.items()
    ]
    skills = next(iter(card.scores.values()))
    terminal.print_table((f"suite {card.version}", *skills, "overall"), rows, decimals=0)
