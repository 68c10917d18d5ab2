"""Commands on who is in the class: roster, reissue, drop and erase."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_server.cli.contest.common import MOST_NAMED, named, on_contest, reason_option, say_how_to_undo, suggestion
from mdp_core.display.commands import CSV, INPUT, confirm, yes_option
from mdp_core.display.reading import encoding_option
from mdp_core.errors import UserError

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.people.enrolment import Enrolment


@on_contest()
@click.argument("file", type=INPUT)
@click.option(
    "--tickets", type=CSV, help="A new file for the tickets of those who have none. Only live rounds need it."
)
@click.option("--round", "round_name", default="", metavar="R", help="Use the list's teams in this round only.")
@click.option("--email-domain", help="Make missing emails from usernames, as a Canvas list needs.")
@encoding_option
def roster(
    contest: "Contest",
    file: Path,
    tickets: Path | None,
    round_name: str,
    email_domain: str | None,
    encoding: str | None,
) -> None:
    """Enrol the people in a class list. Run it again for late joiners, or to set teams."""
    from env_server.contest.people.class_list import read_roster
    from env_server.contest.people.enrolment import enrol

    enrolment = enrol(contest, read_roster(file, email_domain, encoding=encoding), tickets, round_name)
    enrolled = enrolment.state.enrolled
    entrants = [(enrolled.entrants[number], members) for number, members in enrolled.members(round_name).items()]
    teams = [(entrant, members) for entrant, members in entrants if entrant.team]
    in_teams = f", with {len(teams)} team(s)" if teams or round_name else ""
    in_round = f" in {round_name}" if round_name else ""
    click.echo(f"Enrolled {enrolment.new} new, which makes {len(enrolled.active)}{in_teams}{in_round}.")
    if enrolment.issued:
        whose = "their tickets" if len(enrolment.issued) == enrolment.new else f"{len(enrolment.issued)} new tickets"
        click.echo(f"{tickets} is the only copy of {whose}, for {contest.settings.address}.")
    if lacking := sum(not ticket.email for ticket in enrolment.issued):
        click.echo(
            f"{lacking} of them have no email in it. --email-domain makes emails from usernames: to use it, undo this "
            "import and run it again."
        )
    for entrant, members in teams:
        click.echo(f"  Team {entrant.team}: {', '.join(member.label for member in members)}")
    _report_differences(contest, enrolment, round_name)


def _report_differences(contest: "Contest", enrolment: "Enrolment", round_name: str) -> None:
    if enrolment.still_dropped:
        click.echo(f"Dropped earlier, and still dropped until you undo that: {named(enrolment.still_dropped)}.")
    if enrolment.absent and round_name:
        click.echo(f"Not in this list, so alone in {round_name} unless shown above: {named(enrolment.absent)}.")
    elif enrolment.absent:
        click.echo(f"{len(enrolment.absent)} enrolled earlier are not in this list. They stay, unless you drop them:")
        for person in enrolment.absent[:MOST_NAMED]:
            click.echo(f"  {person.label}: {suggestion(contest, 'drop', f'id:{person.id}')}")
        if rest := enrolment.absent[MOST_NAMED:]:
            click.echo(f"  Also: {', '.join(person.label for person in rest)}.")


@on_contest()
@click.argument("who")
@click.option("--tickets", type=CSV, required=True, help="A new file for the new ticket.")
@reason_option
def reissue(contest: "Contest", who: str, tickets: Path, reason: str) -> None:
    """Replace a lost or leaked ticket. The old one stops working, and the runs stay."""
    from env_server.contest.admin import people

    done = people.reissue(contest, who, tickets, reason)
    click.echo(f"{tickets} has the new ticket of {named(done.people)}.")
    say_how_to_undo(contest, done.entry)


@on_contest()
@click.argument("who")
@reason_option
def drop(contest: "Contest", who: str, reason: str) -> None:
    """Take a person off the board and the grade file, and stop their ticket. Nothing is deleted."""
    from env_server.contest.admin import people

    done = people.drop(contest, who, reason)
    click.echo(f"Dropped {named(done.people)} from every round. Their runs are kept.")
    say_how_to_undo(contest, done.entry)


@on_contest()
@click.argument("who", required=False)
@click.option("--traces", is_flag=True, help="In place of WHO: finish an erasure that could not clear the files.")
@yes_option
def erase(contest: "Contest", who: str | None, traces: bool, yes: bool) -> None:
    """Delete a person, their runs and their code, for good."""
    from env_server.contest.admin import erasure
    from env_server.contest.people.lookup import Lookup
    from env_server.contest.state.state import State
    from env_server.contest.store.format_1 import OLD_COPY

    if traces == (who is not None):
        raise UserError("Say whom to erase, or give --traces alone.")
    if who is None:
        erasure.remove_traces(contest)
        click.echo("The store's files hold no trace of anyone who was erased.")
        return
    person = Lookup(State(contest)).person(who, even_if_dropped=True)
    old_copy = f" {OLD_COPY}, which names them too, is deleted." if (contest.folder / OLD_COPY).exists() else ""
    confirm(
        f"This deletes {person.label} and all their runs and code, and cannot be undone.{old_copy} Erase?",
        yes,
    )
    erasure.erase(contest, person)
    click.echo(f"Erased {person.label}.{old_copy} Backups, downloads and the files that you wrote are yours to clear.")
