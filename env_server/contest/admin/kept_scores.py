"""A restore must not turn play into a zero. Where it sets a run aside, the person keeps a score or a blank.

Nobody can play a revealed round again, so its scores are kept. In another round the grade is blank until they do.
"""

import math
from typing import NamedTuple

from env_server.contest.admin.erasure import ticket_hashes
from env_server.contest.folder.contest import Contest
from env_server.contest.people.aliases import new_alias
from env_server.contest.results.gradebook import Result, read_gradebook
from env_server.contest.state.state import State
from env_server.contest.store.log import Change, Key, Kind
from env_server.contest.store.people import StoredPerson
from mdp_core.errors import UserError


class Kept(NamedTuple):
    """What one person keeps in one round."""

    person: StoredPerson
    score: float | None


def kept_scores(present: Contest, restored: Contest) -> list[Change]:
    """The changes for `restored` to log. Call it once the steps, reveals and erasures have been carried over."""
    now = State(present)
    then = State(restored)
    people = _RestoredPeople(present, restored)
    names = [round_.name for round_ in now.scored_rounds if round_.seal]
    names += [key.round_name for key in now.values if key.kind == Kind.KEPT_SCORE]
    changes = []
    for name in dict.fromkeys(names):
        results = _results(restored, name)
        for person, score in _to_keep(present, now, name):
            result = results.get(people.find(person))
            if result is None or _would_lose(result, score):
                changes.append(_keeping(then, name, people.find_or_add(person), score))
    return people.changes + changes


def blanks_for_unknown_play(restored: Contest) -> list[Change]:
    """Where the folder cannot be read, anyone without a run may have played since the backup."""
    state = State(restored)
    last_known = max((event.at for event in restored.store.log.events()), default=0.0)
    return [
        _keeping(state, round_.name, number, None)
        for round_ in state.scored_rounds
        if not round_.judged and round_.opens <= state.now
        for number, result in _results(restored, round_.name).items()
        if result.deadline > last_known and _would_lose(result, None)
    ]


def _to_keep(present: Contest, state: State, round_name: str) -> list[Kept]:
    """Of everyone who has played. Submissions to a round that is still secret can simply be judged again."""
    results = _results(present, round_name)
    is_final = bool(results) and state.round(round_name).secret_until < math.inf
    kept = []
    for person in state.enrolled.known.values():
        result = results.get(person.number)
        if result is None:  # an earlier restore has taken the person or the round away
            if earlier := state.values.get(Key(Kind.KEPT_SCORE, round_name, person.number)):
                kept.append(Kept(person, earlier["score"]))
        elif result.is_kept or (is_final and result.standing.has_entered):
            kept.append(Kept(person, result.played_score))
        elif result.standing.run:
            kept.append(Kept(person, None))
    return kept


def _would_lose(restored: Result, score: float | None) -> bool:
    if score is None:
        return not (restored.standing.has_entered or restored.is_kept)
    return restored.played_score is None or not math.isclose(score, restored.played_score)


def _results(contest: Contest, round_name: str) -> dict[int, Result]:
    """By person. There are none of a round that the contest lacks, or cannot grade."""
    state = State(contest)
    try:
        state.check_not_renamed(state.round(round_name))
    except UserError:
        return {}
    return {result.person.number: result for result in read_gradebook(contest, round_name, with_dropped=True).results}


def _keeping(state: State, round_name: str, person: int, score: float | None) -> Change:
    return state.change(Key(Kind.KEPT_SCORE, round_name, person), {"score": score, "at": state.now})


class _RestoredPeople:
    """Finds the present people in the restored store, where their numbers and ids may differ."""

    def __init__(self, present: Contest, restored: Contest) -> None:
        self._tables = restored.store.people
        self._first_tickets = {number: ticket for ticket, number in reversed(ticket_hashes(present).items())}
        self._by_ticket = ticket_hashes(restored)
        self._by_id = {person.id: person.number for person in self._tables.everyone()}
        self._aliases = {entrant.alias for entrant in self._tables.entrants()}
        self.changes: list[Change] = []

    def find(self, person: StoredPerson) -> int:
        """Their number, or 0."""
        return self._by_ticket.get(self._first_tickets[person.number]) or self._by_id.get(person.id, 0)

    def find_or_add(self, person: StoredPerson) -> int:
        """Someone who joined after the backup is stored without a ticket, and has their score once enrolled again."""
        if number := self.find(person):
            return number
        entrant = self._tables.add_entrant(new_alias(self._aliases))
        self._aliases.add(entrant.alias)
        number = self._tables.add(person.details, entrant.number).number
        self._by_id[person.id] = number
        key = Key(Kind.TICKET, "", number)
        ticket = self._first_tickets[person.number]  # an erasure finds a person in backups by the logged tickets
        self.changes += [Change(key, None, ticket), Change(key, ticket, None)]
        return number
