"""The command rehearse, which tries a live round with a simulated class."""

from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import chosen_round, on_contest, round_option
from mdp_core.display import terminal
from mdp_core.display.commands import Amount, json_option
from mdp_core.display.terminal import note
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest

latency_option = click.option(
    "--latency", type=click.IntRange(0, 60_000), default=50, metavar="MS", help="One round trip."
)


@on_contest()
@round_option
@click.option("--entrants", type=click.IntRange(1, 5000), default=300)
@click.option("--seconds", type=Amount(most=3600), default=15.0, help="The longest that they play.")
@latency_option
@json_option
def rehearse(
    contest: "Contest", round_name: str | None, entrants: int, seconds: float, latency: int, as_json: bool
) -> None:
    """Let a simulated class play a throwaway copy, to see that this machine keeps up."""
    from env_server.contest.rehearsal.crowd import drive
    from env_server.contest.rehearsal.throwaway import throwaway_contest

    round_name = chosen_round(contest, round_name, only_looking=True)
    note(f"Drawing ahead, opening {entrants} runs of {round_name} at once, and playing for up to {seconds:g} s…")
    with throwaway_contest(contest, round_name, entrants) as copy:
        found = drive(copy.tickets, round_name, seconds, latency / 1000)
    if as_json:
        terminal.print_json(found)
    else:
        click.echo(
            f"All {entrants} runs were open after {found['opening_seconds']:.1f} s. The server then took "
            f"{found['messages_per_second']:,.0f} messages/s, adding {found['median_ms']:.0f} ms to a round trip "
            f"({found['p99_ms']:.0f} ms to the slowest 1%). Errors: {len(found['errors'])}."
        )
    if found["errors"]:
        raise UserError(f"The rehearsal had errors. The first: {found['errors'][0]}")
