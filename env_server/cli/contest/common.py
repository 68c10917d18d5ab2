"""What the contest commands share. They import the contest only when they run, so that `--help` is quick."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mdp_core.display.commands import Amount
from mdp_core.display.terminal import note
from mdp_core.errors import UserError
from mdp_core.support.shell import command_line

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.store.people import StoredPerson

FOLDER = click.Path(file_okay=False, path_type=Path)
MINUTES = Amount(most=1_000_000)
MOST_NAMED = 20  # people in one line of a message

round_option = click.option("--round", "round_name", metavar="R", help="The round.  [default: the only scored one]")
reason_option = click.option("--reason", default="", help="A note for the log.")


def on_contest(name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    """Declares a command whose first argument, DIR, arrives as an open Contest."""

    def declare(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(dir: Path, **arguments: Any) -> None:
            from env_server.contest.admin.migration import open_contest
            from env_server.contest.runs.sealing import ignored_edits
            from env_server.contest.state.state import State
            from env_server.gradescope.drift import outdated_autograders

            with open_contest(dir, note) as contest:
                notices = ignored_edits(contest, State(contest))
                if not arguments.get("new_rules"):  # which applies the edits
                    for notice in notices:
                        note(notice)
                function(contest, **arguments)
                _note_stale_handouts(contest)
                for notice in outdated_autograders(contest):
                    note(notice)

        command = click.command(name)(run)
        command.params.insert(0, click.Argument(["dir"], type=FOLDER))
        return command

    return declare


def _note_stale_handouts(contest: "Contest") -> None:
    from env_server.contest.folder.handouts import handout_folder, is_stale
    from env_server.contest.state.state import State

    for round_ in State(contest).rounds.values():
        if not round_.judged or round_.is_revealed:
            continue
        if is_stale(contest.folder, contest.settings, round_.name, round_.rules):
            folder = handout_folder(contest.folder, round_.name)
            again = suggestion(contest, "handout", "--round", round_.name)
            note(f"{folder} is stale: the rules or the deadline of {round_.name} have changed. Write it again: {again}")


def chosen_judged_round(contest: "Contest", round_name: str | None) -> str:
    """The round that was named, or the only scored one. It must be a judged round."""
    from env_server.contest.state.state import State

    round_ = State(contest).round(chosen_round(contest, round_name))
    round_.require_judged()
    return round_.name


def is_judged(contest: "Contest", round_name: str) -> bool:
    from env_server.contest.state.state import State

    return State(contest).round(round_name).judged is not None


def chosen_round(contest: "Contest", round_name: str | None, only_looking: bool = False) -> str:
    """The round that was named, or the only scored one. A command that only looks falls back on `final`."""
    from env_server.contest.state.state import State

    state = State(contest)
    if round_name is not None:
        return state.round(round_name).name
    candidates = [round_.name for round_ in state.scored_rounds or state.rounds.values()]
    if len(candidates) == 1:
        return candidates[0]
    if only_looking and "final" in candidates:
        return "final"
    raise UserError(f"Which round? Give --round with one of: {', '.join(candidates)}.")


def suggestion(contest: "Contest", command: str, *arguments: object) -> str:
    """A contest command that can be pasted."""
    return command_line("env-server", "contest", command, contest.folder, *map(str, arguments))


def say_how_to_undo(contest: "Contest", entry: int | None) -> None:
    if entry is not None:
        click.echo(f"To take it back: {suggestion(contest, 'undo', entry)}")


def note_kept_file(path: Path, kept_as: Path | None) -> None:
    if kept_as:
        note(f"The earlier {path} had been edited, or is of another round or contest. It is kept as {kept_as}.")


def named(people: Iterable["StoredPerson"]) -> str:
    labels = [person.label for person in people]
    rest = f" and {len(labels) - MOST_NAMED} more" if len(labels) > MOST_NAMED else ""
    return ", ".join(labels[:MOST_NAMED]) + rest
