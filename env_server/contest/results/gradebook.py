"""The gradebook: each enrolled person's result in a round, from their entrant's standing and any adjustment."""

import math
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.results.standings import Standing, read_standings, scored
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Key, Kind
from env_server.contest.store.people import StoredPerson


class Result(NamedTuple):
    """One person in one round."""

    person: StoredPerson
    standing: Standing
    deadline: float
    is_adjusted: bool
    score: float | None
    """What counts. None for someone who is excused or can still play, or whose run is damaged or not judged."""

    played_score: float | None
    is_kept: bool
    """Whether `played_score` is from before a restore, which set their run or submission aside."""
    was_refused: bool
    """Whether a submission of theirs was not taken, because it came after the reveal."""

    @property
    def is_excused(self) -> bool:
        return self.is_adjusted and self.score is None


class Gradebook(NamedTuple):
    """One round's results, in the order of enrolment."""

    round: Round
    results: list[Result]


def read_gradebook(
    contest: Contest, round_name: str, before: float = math.inf, with_dropped: bool = False
) -> Gradebook:
    store = contest.store
    with store.reading():
        state = State(contest, before)
        round_ = state.round(round_name)
        state.check_not_renamed(round_)
        unscored = read_standings(store, state, round_, with_dropped=with_dropped)
    standings = {each.standing.entrant.number: scored(store, each) for each in unscored}
    people = state.enrolled.with_tickets if with_dropped else state.enrolled.active
    entrants = [state.enrolled.entrant_of(person, round_name).number for person in people]
    pairs = zip(people, entrants, strict=True)
    return Gradebook(round_, [_result(state, round_, person, standings[entrant]) for person, entrant in pairs])


def _result(state: State, round_: Round, person: StoredPerson, standing: Standing) -> Result:
    kept = state.values.get(Key(Kind.KEPT_SCORE, round_.name, person.number))
    if kept and standing.run and (kept["score"] is None or standing.run.opened > kept["at"]):  # a run counts again
        kept = None
    played_score = kept["score"] if kept else standing.earned
    adjustment = state.values.get(Key(Kind.ADJUSTMENT, round_.name, person.number))
    return Result(
        person=person,
        standing=standing,
        deadline=round_.deadline(standing.entrant.number),
        is_adjusted=adjustment is not None,
        score=adjustment["score"] if adjustment else played_score,
        played_score=played_score,
        is_kept=kept is not None,
        was_refused=Key(Kind.REFUSED, round_.name, person.number) in state.values,
    )
