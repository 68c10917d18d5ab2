"""Commands that run rounds: serve, open, freeze, restart and reveal."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.common import PORT, announce_and_wait, start_log
from env_server.cli.contest.common import (
    FOLDER,
    MINUTES,
    chosen_round,
    named,
    on_contest,
    reason_option,
    round_option,
    say_how_to_undo,
    suggestion,
)
from env_server.contest.clock import when
from mdp_core.display import terminal
from mdp_core.display.commands import confirm, yes_option
from mdp_core.display.terminal import note

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest


@on_contest()
@click.option("--board-port", type=PORT, metavar="P", help="0 picks a free one.  [default: the next port]")
def serve(contest: "Contest", board_port: int | None) -> None:
    """Serve the contest and its board until Ctrl-C."""
    from env_server.contest.server.serving import serving

    start_log()
    with serving(contest, board_port) as served:
        announce_and_wait(served.address, f"board at {served.board_url}", tick=served.tick)


@on_contest("open")
@round_option
@click.option("--minutes", type=MINUTES, required=True, metavar="M")
def open_round(contest: "Contest", round_name: str | None, minutes: float) -> None:
    """Open a round now, for that long."""
    from env_server.contest.admin import rounds

    round_name = chosen_round(contest, round_name)
    entry, old, new = rounds.open_round(contest, round_name, minutes)
    earlier = f" Its deadline was {when(old.closes)}." if old.closes else ""
    click.echo(f"{round_name} is open until {when(new)}.{earlier}")
    say_how_to_undo(contest, entry)


@on_contest()
@round_option
@click.option("--undo", is_flag=True, help="Show all scores again.")
def freeze(contest: "Contest", round_name: str | None, undo: bool) -> None:
    """Keep the scores of runs that end from now on off the board."""
    from env_server.contest.admin import rounds

    round_name = chosen_round(contest, round_name)
    entry = rounds.freeze(contest, round_name, frozen=not undo)
    click.echo(f"The board of {round_name} {'is' if entry else 'was already'} {'live' if undo else 'frozen'}.")


@on_contest()
@round_option
@reason_option
@yes_option
def restart(contest: "Contest", round_name: str | None, reason: str, yes: bool) -> None:
    """Set all of a round's runs aside, so that its rules can change."""
    from env_server.contest.admin import rounds
    from env_server.contest.state.state import State

    state = State(contest)
    round_name = chosen_round(contest, round_name)
    round_ = rounds.unrevealed_round(state, round_name)
    if rounds.would_meet_their_world_again(contest, state, round_):
        confirm(
            f"{round_name} has a fixed world, which {named(rounds.players(contest, state, round_))} would meet again. "
            "To give it another, change `world` in contest.toml first. Restart it anyway?",
            yes,
        )
    entry, players = rounds.restart(contest, round_name, reason)
    whose = ", ".join(person.label for person in players) or "nobody"
    if round_.judged:
        click.echo(f"Set all judgements of {round_name} aside. These keep their submissions, without grades: {whose}.")
        click.echo(f"This runs them in a new test: {suggestion(contest, 'judge', '--round', round_name)}")
    else:
        click.echo(f"Set all runs of {round_name} aside, which are those of {whose}.")
        click.echo("Its next run seals the rules that contest.toml has then.")
    if adjusted := State(contest).adjusted(round_name):
        click.echo(f"These keep their adjustments until you undo those: {named(adjusted)}.")
    click.echo(f"Until that run, this takes it back: {suggestion(contest, 'undo', entry)}")


@on_contest()
@click.argument("out", type=FOLDER)
@round_option
@yes_option
def reveal(contest: "Contest", out: Path, round_name: str | None, yes: bool) -> None:
    """End a round for good, and write each entrant's debrief to the folder OUT."""
    from env_server.contest.admin import rounds
    from env_server.contest.results.debrief import debrief_outputs, write_debriefs
    from env_server.contest.state.state import State

    state = State(contest)
    round_ = state.round(chosen_round(contest, round_name))
    if not round_.is_revealed:
        rounds.check_revealable(contest, state, round_)
        ended = (
            "hand in, or be given an extension" if round_.judged else "play it, or be given an extension or a new run"
        )
        confirm(
            f"This ends {round_.name} for good and shows its worlds. Nobody can then {ended}. It cannot be undone. "
            "Reveal?",
            yes,
        )
    debrief_outputs(contest, round_.name).prepare_folder(out)
    rounds.reveal(contest, round_.name)
    with terminal.progress_bar("debriefs") as progress:
        debriefs = write_debriefs(contest, round_.name, out, progress)
    click.echo(f"Wrote {debriefs.pages} debriefs of {round_.name}. {out / 'index.csv'} says whose each is.")
    if round_.judged:
        again = suggestion(contest, "judge", "--round", round_.name, "--feedback", "FOLDER")
        click.echo(f"Feedback can now show what each agent printed in the secret worlds: {again}")
    if debriefs.damaged:
        note(f"No debrief, because the stored run is damaged: {named(debriefs.damaged)}.")
