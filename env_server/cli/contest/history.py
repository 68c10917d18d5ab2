"""Commands on the log: log and undo."""

from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import on_contest, suggestion
from mdp_core.display import terminal
from mdp_core.display.commands import json_option
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest


@on_contest()
@click.argument("n", type=int, required=False)
@json_option
def log(contest: "Contest", n: int | None, as_json: bool) -> None:
    """List the instructor's changes, or all that entry N changed."""
    from env_server.contest.admin.history import described_log

    events = [event for event in described_log(contest) if n in (None, event.number)]
    if n is not None and not events:
        raise UserError(f"The log has no entry {n}.")
    if as_json:
        entries = [event._asdict() | {"changes": [change._asdict() for change in event.changes]} for event in events]
        terminal.print_json({"entries": entries})
        return
    for event in events:
        click.echo(f"{event.number:>3}  {event.time}  {event.author or '-'}  {event.headline}")
        for line in event.details(contest.folder, everything=n is not None):
            click.echo(f"       {line}")


@on_contest()
@click.argument("n", type=int, required=False)
def undo(contest: "Contest", n: int | None) -> None:
    """Take back the log's entry N, by default your latest change."""
    from env_server.contest.admin import undo
    from env_server.contest.admin.history import described_log

    undone, entry = undo.undo(contest, n)
    described = {event.number: event for event in described_log(contest)}
    click.echo(f"Took back entry {undone.number}: {described[undone.number]._replace(undone_by=None).headline}")
    for line in described[entry].details(contest.folder):
        click.echo(f"  {line}")
    click.echo(f"To do it again: {suggestion(contest, 'undo', entry)}")
