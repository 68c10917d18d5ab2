"""The command that writes an autograder for Gradescope."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import chosen_judged_round, note_kept_file, on_contest, round_option
from mdp_core.display.terminal import note
from mdp_core.errors import UserError
from mdp_core.support.outputs import check_writable

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest


@on_contest()
@click.argument("out", metavar="OUT.zip", type=click.Path(dir_okay=False, path_type=Path))
@round_option
@click.option(
    "--minutes",
    type=click.IntRange(1, 600),
    default=10,
    show_default=True,
    metavar="M",
    help="The autograder's timeout, as it is set on Gradescope.",
)
@click.option("--new-rules", is_flag=True, help="Replace the round's sealed rules with those in contest.toml.")
def autograder(contest: "Contest", out: Path, round_name: str | None, minutes: int, new_rules: bool) -> None:
    """Write a Gradescope autograder for a judged round.

    It gives the grades that `contest judge` gives, so the round's rules are sealed. It holds the round's secret
    worlds: give it to nobody but Gradescope.
    """
    from env_server.gradescope.exporting import export_round
    from env_server.gradescope.resources import shortages

    if out.suffix.lower() != ".zip":
        raise UserError(f"Gradescope takes a zip file, so {out} must end in .zip.")
    check_writable(out)
    round_name = chosen_judged_round(contest, round_name)
    settings, has_sealed, earlier = export_round(contest, round_name, out, minutes, new_rules)
    note_kept_file(out, earlier)
    click.echo(f"Wrote {out}. It holds the secrets of {round_name!r}, so keep it from students.")
    if has_sealed:
        click.echo("The round's rules are now sealed. After an edit, run this again with --new-rules.")
    click.echo(
        f"Upload it to a programming assignment with {settings.total_points:g} autograder points, "
        f"a timeout of {minutes} minutes and a leaderboard. Then use Test Autograder."
    )
    if has_sealed and new_rules:
        click.echo("Submissions that were judged under the old rules must be regraded, there and by `contest judge`.")
    for shortage in shortages(settings, minutes):
        note(shortage)
