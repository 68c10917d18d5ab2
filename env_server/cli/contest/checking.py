"""The command check, which tries a round's rules, and any agents or submissions, before the class does."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from env_server.cli.contest.common import chosen_round, on_contest, round_option
from env_server.cli.contest.trying import latency_option
from mdp_core.display import terminal
from mdp_core.display.commands import json_option
from mdp_core.display.terminal import note
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.results.calibration import RoundCheck
    from env_server.contest.state.rounds import Round
    from env_server.homework.results import Result
    from env_server.homework.settings import JudgingRules
    from env_server.sandbox import Job, Sandbox

OWN_RIGHTS = "If you trust the code, --no-sandbox runs it with your own rights."
OWN_CODE = "It ran in the sandbox. If it is your own, and needs our agents or other packages, add --no-sandbox."


@on_contest()
@round_option
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="AGENT",
    help="An agent to try or, in a judged round, a whole submission's path.  [default: the references]",
)
@click.option("--worlds", type=click.IntRange(2, 4096), default=256, help="Worlds for each agent: more is more exact.")
@latency_option
@click.option("--no-sandbox", is_flag=True, help="Run --agent with your own rights. Only for code that you trust.")
@json_option
def check(
    contest: "Contest",
    round_name: str | None,
    agents: tuple[str, ...],
    worlds: int,
    latency: int,
    no_sandbox: bool,
    as_json: bool,
) -> None:
    """Measure how well a round separates agents, its noise, and its playing time or its points."""
    from env_server.contest.judging.trying import agent_file, is_submission, judge_on_trial
    from env_server.contest.results.calibration import check_round
    from env_server.contest.runs.sources import source_of
    from env_server.contest.state.state import State
    from env_server.sandbox import Unconfined

    round_ = State(contest).round(chosen_round(contest, round_name, only_looking=True))
    judging = round_.rules.judging
    paths = [agent for agent in agents if judging and is_submission(agent)]
    files = {agent: file for agent in agents if agent not in paths and (file := agent_file(agent))}
    if not no_sandbox:
        _refuse_unconfinable([agent for agent in agents if agent not in (*paths, *files)])
    sandbox = _sandbox(contest, round_, bool(paths or files)) if (judging or files) and not no_sandbox else None
    confined, unreadable = _confined(files, sandbox) if sandbox else ({}, {})
    references = contest.settings.references if not judging or "contest" in judging.parts else ()
    measured = [agent for agent in agents or references if agent not in (*paths, *unreadable)]
    with terminal.progress_bar("agents") as progress:
        found = check_round(contest, round_.name, measured, worlds, latency / 1000, progress, confined)
    found.failed.update(unreadable)
    for text in source_of(contest, round_).notes:
        note(text)
    runner = sandbox or Unconfined(judging.packages if judging else None)
    submissions = {path: judge_on_trial(contest, round_, Path(path), runner) for path in paths}
    if as_json:
        terminal.print_json(_as_json(round_, found, submissions, sandbox))
    elif judging:
        _show_judged(judging, found, submissions, sandbox)
    else:
        _show_live(round_, found, latency)
    if found.failed:
        raise UserError("\n\n".join(_failure(agent, cause, agent in confined) for agent, cause in found.failed.items()))


def _failure(agent: str, cause: str, was_confined: bool) -> str:
    return f"{agent} {cause}\n{OWN_CODE}" if was_confined else f"{agent} {cause}"


def _refuse_unconfinable(agents: list[str]) -> None:
    from env_server.contest.judging.trying import is_built_in

    for agent in agents:
        if not is_built_in(agent):
            raise UserError(
                f"The sandbox cannot hold {agent}, as it holds no command or installed module. Give a Python file as "
                f"FILE.py:Class or, in a judged round, a submission's folder. {OWN_RIGHTS}"
            )


def _sandbox(contest: "Contest", round_: "Round", has_code: bool) -> "Sandbox | None":
    from env_server.contest.judging.trying import sandbox_for
    from env_server.sandbox import NoSandboxError

    try:
        return sandbox_for(contest, round_)
    except NoSandboxError as error:
        if has_code:
            raise UserError(f"{error}\nThe code of --agent was not run. {OWN_RIGHTS}") from None
        note(str(error))
        return None


def _confined(files: dict[str, Path], sandbox: "Sandbox") -> tuple[dict[str, tuple["Job", "Sandbox"]], dict[str, str]]:
    """How each agent runs, and why the others cannot."""
    from env_server.contest.judging.trying import confined_agent

    confined = {}
    unreadable = {}
    for agent, file in files.items():
        try:
            confined[agent] = (confined_agent(agent, file), sandbox)
        except UserError as error:
            unreadable[agent] = str(error)
    return confined, unreadable


def _as_json(
    round_: "Round", found: "RoundCheck", submissions: dict[str, "Result"], sandbox: "Sandbox | None"
) -> dict[str, Any]:
    from env_server.homework.feedback import as_json_object

    rows = [row._asdict() for row in found.agents]
    about: dict[str, Any] = {"round": round_.name, "sandbox": sandbox.name if sandbox else None}
    if judging := round_.rules.judging:
        about["submissions"] = {path: as_json_object(result) for path, result in submissions.items()}
        for row in rows:
            row["points"] = _points(judging, row["score"])
    return about | found._asdict() | {"agents": rows}


def _show_live(round_: "Round", found: "RoundCheck", latency: int) -> None:
    header = ("agent", f"score in {round_.name}", "s.d. between entrants", f"minutes at {latency} ms")
    terminal.print_table(header, found.agents, decimals=1)
    click.echo(f"\nAn agent that always reaches max_steps needs {found.longest_minutes:.1f} minutes.")
    _show_advice(found)


def _show_judged(
    judging: "JudgingRules", found: "RoundCheck", submissions: dict[str, "Result"], sandbox: "Sandbox | None"
) -> None:
    from env_server.homework.feedback import as_text

    if found.agents:
        header = ("agent", "contest score", "s.d. between draws", f"points of {judging.parts.get('contest', 0):g}")
        rows = [(row.agent, row.score, row.spread, _points(judging, row.score)) for row in found.agents]
        terminal.print_table(header, rows, decimals=1)
        click.echo(f"\nPoints begin above a score of {judging.floor:g}, and are full from {judging.full_mark:g}.")
        _show_advice(found)
    for path, result in submissions.items():
        click.echo(f"{path}, on inputs and worlds of its own:\n\n{as_text(result)}\n")
    if sandbox:
        click.echo(f"The sandbox {sandbox.name} works here, with {', '.join(judging.packages)}.")


def _show_advice(found: "RoundCheck") -> None:
    for text in found.advice:
        click.echo(text)


def _points(judging: "JudgingRules", score: float) -> float:
    return judging.contest_points(score) if "contest" in judging.parts else 0.0
