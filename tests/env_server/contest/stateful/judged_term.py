"""The model of a judged round, `exam`, in which every download has new code from people who are enrolled."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.env_server.contest.stateful.commands import Term
from tests.env_server.contest.stateful.log import require
from tests.env_server.contest.stateful.model import Seal

PARTS = {"estimate_model": 10, "direct_utility": 5}


class HandIn(NamedTuple):
    """`code` passes the parts that it names."""

    code: str
    authors: set  # of (person, first ticket)


@dataclass
class JudgedTerm(Term):
    """A grade needs a judgement of the stored code in the round's present worlds."""

    judgements: set = field(default_factory=set)  # of (seal, code)

    def hand_in(self, entrant, round):
        return self.fact("hand-in", entrant, round)

    def has_entered(self, person, round):
        return bool(self.hand_in(self.entrant(person, round), round))

    def _identities(self, entrant, round):
        return {(person, self.people[person]) for person in self.members(entrant, round)}

    def window(self, round):
        opens, closes = self.fact("dates", round, default=(None, None))
        return opens or 0, closes or math.inf

    def played_score(self, entrant, round):
        if hand_in := self.hand_in(entrant, round):
            is_judged = (self.fact("seal", round), hand_in.code) in self.judgements
            return sum(points for part, points in PARTS.items() if part in hand_in.code) if is_judged else None
        is_final = self.fact("read", round, default=0) >= self.deadline(entrant, round)
        return 0 if is_final else None

    def check_no_grade_moves(self):
        for kind, entrant, round in (key for key in self.facts if len(key) == 3):
            if kind == "hand-in" and (hand_in := self.hand_in(entrant, round)):
                require(self._identities(entrant, round) == hand_in.authors - self.erased, "a grade would move")

    def judge(self, download, round):
        require(self.active, "nobody is enrolled")
        if round not in self.revealed:
            values = {}
            for person, code in download.items():
                entrant = self.entrant(person, round)
                values["hand-in", entrant, round] = HandIn(code, self._identities(entrant, round))
            values["read", round] = self.now
            if not self.fact("seal", round):
                values["seal", round] = Seal(self.rules(round), self._last_restart(round))
            self.record(values)
        else:
            members = {each for person in download for each in self.members(self.entrant(person, round), round)}
            if refused := {("refused", each, round): True for each in members if not self.fact("refused", each, round)}:
                self.record(refused)
        for person in self.active:
            if hand_in := self.hand_in(self.entrant(person, round), round):
                self.judgements.add((self.fact("seal", round), hand_in.code))

    def _last_restart(self, round):
        """Only a restart brings new worlds."""
        restarts = [n for n, entry in self.log.items() if entry.changes.keys() == {("seal", round)}]
        return max((n for n in restarts if self.log[n].undoes is None and not self.is_undone(n)), default=0)

    def void(self, who, round):
        self._require_round(round, unrevealed=True)
        entrant = self.entrant(min(self._named(who, round)), round)
        require(self.hand_in(entrant, round), "no submission")
        self.record({("hand-in", entrant, round): None})

    def reveal(self, round):
        if round not in self.revealed:
            require(self.fact("seal", round), "not judged yet")
            last = max(self.deadline(entrant, round) for entrant in {None, *self.entrants(round)})
            require(last == math.inf or self.fact("read", round, default=0) >= last, "no download since the deadline")
            self.revealed[round] = self.now
            self.end_the_walk_back()
            self.facts["read", round] = (self.now, None)
