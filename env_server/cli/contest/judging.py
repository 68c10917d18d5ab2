"""Commands on judged rounds: judge, handout and collect."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import FOLDER, chosen_judged_round, named, on_contest, round_option, suggestion
from env_server.cli.contest.judging_report import Report
from mdp_core.display import terminal
from mdp_core.display.commands import confirm, json_option, yes_option
from mdp_core.display.terminal import note
from mdp_core.errors import UserError
from mdp_core.support.shell import command_line

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest

DASK_PATIENCE = 600  # seconds, for a cluster's first worker


@on_contest()
@click.argument("submissions", type=click.Path(exists=True, path_type=Path), required=False)
@round_option
@click.option("--feedback", type=FOLDER, metavar="OUT", help="A folder for each student's page, and an index.")
@click.option("--assign", nargs=2, multiple=True, metavar="SUBMISSION WHO", help="Say whose it is, and take it.")
@click.option("--ignore", multiple=True, metavar="SUBMISSION", help="Say that it is from nobody in the class.")
@click.option("--again", multiple=True, metavar="WHO", help="Run their code again, although it has not changed.")
@click.option("--new-rules", is_flag=True, help="Replace the sealed rules by those in contest.toml, for everyone.")
@click.option("--up-to-date", is_flag=True, help="Say that a download which seems old has all work handed in so far.")
@click.option(
    "--workers", type=click.IntRange(1, 61), metavar="N", help="Programs at a time.  [default: the cores, up to 8]"
)
@click.option("--dask", metavar="ADDRESS", help="Judge on this Dask scheduler's cluster.")
@yes_option
@json_option
def judge(
    contest: "Contest",
    submissions: Path | None,
    round_name: str | None,
    feedback: Path | None,
    assign: tuple[tuple[str, str], ...],
    ignore: tuple[str, ...],
    again: tuple[str, ...],
    new_rules: bool,
    up_to_date: bool,
    workers: int | None,
    dask: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Judge a course system's zip, or a folder of ID/my_agent.py, in a sandbox.

    Only what is new or has changed is run. Without SUBMISSIONS, it goes on with the stored code.
    """
    from env_server.contest.judging.assignment import is_of_another_assignment
    from env_server.contest.judging.claims import Decisions
    from env_server.contest.judging.feedback_pages import feedback_outputs, write_feedback
    from env_server.contest.judging.intake import Order
    from env_server.contest.judging.judge import Machines, judge_round
    from env_server.evaluation.compare import executor
    from env_server.submissions import read_download

    round_name = chosen_judged_round(contest, round_name)
    if feedback:
        feedback_outputs(contest, round_name).prepare_folder(feedback)
    download = read_download(submissions) if submissions else None
    decisions = Decisions(assign, ignore)
    if download and is_of_another_assignment(contest, round_name, download, decisions):
        confirm(
            f"Moodle's participant numbers in {submissions} are not those of the earlier downloads of {round_name}, "
            "so it seems to be of another assignment. Judge it anyway?",
            yes,
        )
    downloaded_at = submissions.stat().st_mtime if submissions and submissions.is_file() else math.inf
    order = Order(download, decisions, again, new_rules, downloaded_at, up_to_date)
    secrets = tuple(filter(None, (submissions, feedback)))
    machines = Machines(partial(executor, workers, dask, DASK_PATIENCE, note), dask is None, secrets)
    try:
        with terminal.progress_bar("submissions") as progress:
            judging = judge_round(contest, round_name, order, machines, progress)
    except KeyboardInterrupt:
        note("Stopped. What has been judged is kept, and the same command goes on from there.")
        raise
    pages = write_feedback(contest, round_name, feedback) if feedback else None
    report = Report(contest, judging, submissions, download, feedback, pages)
    if as_json:
        terminal.print_json(report.as_json())
    else:
        report.show()
    if judging.failures:
        raise UserError(
            f"{len(judging.failures)} program(s) could not be judged, through no fault of theirs, so those grades are "
            f"blank. Mend the cause, and run: {suggestion(contest, 'judge', '--round', round_name)}\n"
            f"The first cause: {next(iter(judging.failures.values()))}"
        )


@on_contest()
@round_option
def handout(contest: "Contest", round_name: str | None) -> None:
    """Write a judged round's README.md and my_agent.py from its present rules."""
    from env_server.contest.folder.handouts import write_handout
    from env_server.contest.runs.sealing import playable_source
    from env_server.contest.state.state import State

    state = State(contest)
    round_ = state.round(chosen_judged_round(contest, round_name))
    if not round_.seal:
        playable_source(contest, state, round_).draw(lanes=1)  # a fault in the settings must not reach the class
    written = write_handout(contest.folder, contest.settings, round_.name, round_.rules)
    click.echo(f"Wrote the handout of {round_.name} to {written.folder}. Its two files hold no secret.")
    if written.earlier:
        click.echo(f"The earlier one, with any edits of yours, is kept as {written.earlier}.")


@on_contest()
@click.argument("out", type=FOLDER)
@round_option
def collect(contest: "Contest", out: Path, round_name: str | None) -> None:
    """Write everyone's code, and ours, to the new folder OUT, for a similarity checker."""
    from env_server.contest.judging.collected import OURS, SKELETON, SUBMISSIONS, write_collected

    round_name = chosen_judged_round(contest, round_name)
    collected = write_collected(contest, round_name, out)
    click.echo(f"Wrote {collected.written} program(s) of {round_name} to {out / SUBMISSIONS}, with ours as {OURS}.")
    click.echo(f"{out / 'index.csv'} says whose each is. Give the checker {out / SKELETON} as its base code, as in:")
    jplag = ("java", "-jar", "jplag.jar", "-l", "python3", "-bc", out / SKELETON, out / SUBMISSIONS)
    click.echo(f"  {command_line(*jplag)}")
    for person, cause in collected.failed:
        note(f"The code of {named([person])} could not be written: {cause}.")
