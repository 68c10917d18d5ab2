"""Commands on one person's or team's round: extend, void and adjust."""

import math
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import (
    MINUTES,
    chosen_round,
    is_judged,
    named,
    on_contest,
    reason_option,
    round_option,
    say_how_to_undo,
)
from env_server.contest.clock import when
from mdp_core.display.commands import INPUT, confirm, yes_option
from mdp_core.display.reading import encoding_option
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.contest.admin.extensions import Extended
    from env_server.contest.folder.contest import Contest

TIME = click.DateTime(["%Y-%m-%dT%H:%M%z", "%Y-%m-%dT%H:%M:%S%z"])
MOST_SCORE = 1000


@on_contest()
@click.argument("who", required=False)
@round_option
@click.option("--minutes", type=MINUTES, metavar="M", help="After their deadline, or after now if it has passed.")
@click.option("--until", type=TIME, metavar="TIME", help="Such as 2027-03-17T12:00+01:00.")
@click.option("--from", "file", type=INPUT, help="In place of WHO: a table of who, and minutes or until.")
@reason_option
@encoding_option
def extend(
    contest: "Contest",
    who: str | None,
    round_name: str | None,
    minutes: float | None,
    until: datetime | None,
    file: Path | None,
    reason: str,
    encoding: str | None,
) -> None:
    """Give a later deadline. An unfinished run reopens, and its score is withdrawn."""
    from env_server.contest.admin import extensions
    from env_server.contest.admin.extension_file import Request, read_extensions
    from env_server.contest.state.state import State

    round_name = chosen_round(contest, round_name)
    if file and (who, minutes, until) == (None, None, None):
        requests = read_extensions(file, round_name, State(contest).rounds.values(), encoding)
        extended = extensions.extend_many(contest, round_name, requests, reason)
    elif who is not None and not file and (minutes is None) != (until is None):
        request = Request(who, minutes or 0, until.timestamp() if until else None, reason)
        extended = extensions.extend(contest, round_name, request)
    else:
        raise UserError("Give WHO with either --minutes or --until, or give --from FILE alone.")
    _report_extensions(extended, round_name)
    _note_full_feedback(contest, extended, round_name)
    say_how_to_undo(contest, extended.entry)


def _note_full_feedback(contest: "Contest", extended: "Extended", round_name: str) -> None:
    from env_server.contest.judging.disclosure import shown_programs

    if people := [person for person, _ in extended.granted if shown_programs(contest.store, round_name, person)]:
        click.echo(
            f"A feedback page with graded inputs has been written for {named(people)}. If they have seen it, "
            "`contest restart` draws a new test for everyone."
        )


def _report_extensions(extended: "Extended", round_name: str) -> None:
    from env_server.contest.admin.history import extension_text

    enrolled = extended.state.enrolled
    verb = "hand in" if extended.state.round(round_name).judged else "play"
    for person, extension in extended.granted:
        entrant = enrolled.entrant_of(person, round_name)
        deadline = extended.state.round(round_name).deadline(entrant.number)
        who = f"{person.label}, with team {entrant.team}," if entrant.team else person.label
        if deadline < math.inf:
            click.echo(f"{who} can {verb} {round_name} until {when(deadline)}.")
        else:
            click.echo(f"{who} gets this once {round_name} has its times: {extension_text(extension)}.")
    if extended.unchanged:
        click.echo(f"Unchanged in {round_name}, since they had as much already: {named(extended.unchanged)}.")


@on_contest()
@click.argument("who")
@round_option
@reason_option
@yes_option
def void(contest: "Contest", who: str, round_name: str | None, reason: str, yes: bool) -> None:
    """Set an entrant's run aside, so that they can open another. In a judged round, set their submission aside."""
    from env_server.contest.admin import people

    round_name = chosen_round(contest, round_name)
    done = people.void(contest, round_name, who, reason, partial(confirm, yes=yes))
    if is_judged(contest, round_name):
        click.echo(f"Voided the submission of {named(done.people)} in {round_name}. `judge` takes only a newer one.")
    else:
        click.echo(
            f"Voided the run of {named(done.people)} in {round_name}. If it has closed, they also need `extend`."
        )
    say_how_to_undo(contest, done.entry)


@on_contest()
@click.argument("who")
@round_option
@click.option("--score", type=float, metavar="S", help="The score that counts, on the scale of `results`.")
@click.option("--excuse", is_flag=True, help="Leave the grade blank.")
@click.option("--reason", default="", help="A note for the log, which --score needs.")
@yes_option
def adjust(
    contest: "Contest", who: str, round_name: str | None, score: float | None, excuse: bool, reason: str, yes: bool
) -> None:
    """Replace a score in results and grades, even after the reveal. A team's name adjusts all its members."""
    from env_server.contest.admin import people
    from env_server.contest.results.gradebook import read_gradebook
    from env_server.contest.state.state import State

    if excuse == (score is not None):
        raise UserError("Give either --score or --excuse.")
    if score is not None and not 0 <= score <= MOST_SCORE:
        raise UserError(f"--score must be from 0 to {MOST_SCORE}.")
    if score is not None and not reason.strip():
        raise UserError("Give a --reason, so that the log says why the score is not the played one.")
    round_name = chosen_round(contest, round_name)
    perfect = State(contest).round(round_name).rules.perfect_score
    if score is not None and score > perfect:
        confirm(f"{score:g} is more than a perfect score in {round_name}, which is {perfect:g}. Set it anyway?", yes)
    done = people.adjust(contest, round_name, who, score, reason)
    results = read_gradebook(contest, round_name).results
    first = next(result for result in results if result.person in done.people)
    played = (
        "There is no played score." if first.played_score is None else f"The played score is {first.played_score:.1f}."
    )
    outcome = "excused, with a blank grade" if score is None else f"the score is now {score:g}"
    click.echo(f"{named(done.people)} in {round_name}: {outcome}. {played}")
    team = [result.person for result in results if result.standing.entrant == first.standing.entrant]
    if teammates := [person for person in team if person not in done.people]:
        click.echo(f"This does not change their teammates: {named(teammates)}.")
    say_how_to_undo(contest, done.entry)
