"""Changes to one person or team: their run, their score, their ticket and their place in the class."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from env_server.contest.admin.rounds import unrevealed_round
from env_server.contest.folder.contest import Contest
from env_server.contest.people.lookup import Lookup
from env_server.contest.people.tickets import IssuedTicket, issuing
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Key, Kind
from env_server.contest.store.people import StoredPerson
from mdp_core.errors import UserError


class Done(NamedTuple):
    """The log's entry for a change, and the people whom it affects."""

    entry: int
    people: list[StoredPerson]


def void(contest: Contest, round_name: str, who: str, reason: str, confirm: Callable[[str], None]) -> Done:
    """Sets an entrant's run or submission aside, so that they can make another. `confirm` raises to refuse."""
    round_, _, members = _voidable(contest, State(contest), round_name, who)
    if round_.has_fixed_world and not (round_.rules.practice or round_.judged):
        confirm(
            f"{round_name} has a fixed world, so {' and '.join(member.label for member in members)} would play again "
            "on a map that they have explored, under new labels. `contest adjust` can set a score or excuse them "
            "instead. Void the run?"
        )
    with contest.store.writing():  # not while the question waits, since the server could store no step
        state = State(contest)
        round_, entrant, members = _voidable(contest, state, round_name, who)
        if round_.judged:
            changes = [state.change(Key(Kind.HAND_IN, round_name, entrant), None)]
        else:
            runs = round_.standing_runs(contest.store, entrant, most=1 if round_.rules.practice else -1)
            numbers = [member.number for member in members]
            changes = [state.change(Key(Kind.VOID, round_name, run.number), numbers) for run in runs]
        return Done(contest.record("void", changes, round_name, entrant=entrant, reason=reason), members)


def _voidable(contest: Contest, state: State, round_name: str, who: str) -> tuple[Round, int, list[StoredPerson]]:
    """The round, the entrant and its members."""
    round_ = unrevealed_round(state, round_name)  # or the run could never be replaced
    if round_.secret_until < math.inf:
        raise UserError(
            f"The world of {round_name!r} is no longer secret, so nobody can play it again. "
            "`contest adjust` can still change a score."
        )
    person = Lookup(state, round_name).person_or_team(who)[0]
    entrant = state.enrolled.entrant_of(person, round_name).number
    if not round_.has_entered(contest.store, entrant):
        what = "submission" if round_.judged else "run"
        raise UserError(f"{person.label} has no {what} in {round_name!r} to void.")
    return round_, entrant, state.enrolled.members(round_name, with_dropped=True)[entrant]


def adjust(contest: Contest, round_name: str, who: str, score: float | None, reason: str) -> Done:
    """Replaces a score in the results and the grades. None excuses the person, whose grade is then blank."""
    with contest.store.writing():
        state = State(contest)
        state.check_not_renamed(state.round(round_name))
        people = Lookup(state, round_name).person_or_team(who)
        changes = [state.change(Key(Kind.ADJUSTMENT, round_name, person.number), {"score": score}) for person in people]
        action = "excuse" if score is None else "adjust"
        return Done(contest.record(action, changes, round_name, reason=reason), people)


def drop(contest: Contest, who: str, reason: str) -> Done:
    """Takes a person off the board and the grade file, and stops their ticket. Nothing is deleted."""
    with contest.store.writing():
        state = State(contest)
        person = Lookup(state).person(who)
        change = state.change(Key(Kind.DROPPED, "", person.number), True)
        return Done(contest.record("drop", [change], reason=reason), [person])


def reissue(contest: Contest, who: str, tickets: Path, reason: str) -> Done:
    with issuing(contest.store, tickets) as issued:
        state = State(contest)
        person = Lookup(state).person(who)
        ticket, secret_hash = contest.new_ticket()
        entry = contest.record(
            "reissue", [state.change(Key(Kind.TICKET, "", person.number), secret_hash)], reason=reason
        )
        issued.append(
            IssuedTicket(person.id, person.name, person.email, state.enrolled.entrant_of(person).alias, ticket)
        )
    return Done(entry, [person])
