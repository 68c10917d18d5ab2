"""What each command does to the model, and when the manual says that it is refused."""

import copy
import itertools
import math

from tests.env_server.contest.stateful.log import LoggedModel, require
from tests.env_server.contest.stateful.model import FAMILY, Seal


class Term(LoggedModel):
    """A command that is refused may leave it half changed, so try commands on a copy."""

    def _named(self, who, round):
        """The people whom WHO names."""
        team = (who, round if self.fact("own teams", round) else "")
        people = ({who} | self.members(team, round)) & self.active
        require(people, "nobody of that name")
        return people

    def _require_round(self, round, unrevealed=False):
        require(round in self.rounds, "no such round")
        require(not (unrevealed and round in self.revealed), "revealed")

    def _require_playable(self, round):
        self._require_round(round, unrevealed=True)
        rules = self.rules(round)
        require(not self.is_held_up(round), "it may be a renamed round")
        require(rules.world is not None, "the world's file is missing")
        require(rules.practice or rules.world not in self.known_worlds, "a scored round on a known world")
        if not self.fact("seal", round):
            others = self.sharing(rules.world)
            clash = (
                (others & self.scored_rounds) - self.revealed.keys() if rules.practice else others - self.scored_rounds
            )
            require(not clash, "practice would give away a secret world")

    def roster(self, teams, round, ticket):
        values = {("ticket", person): ticket for person in teams.keys() - self.enrolled}
        values |= {("team", person, round): team and (team, round) for person, team in teams.items() if team or round}
        if round:
            self._require_round(round)
            values["own teams", round] = True
        self.people = dict.fromkeys(teams, ticket) | self.people
        self.record({key: value for key, value in values.items() if value != self.fact(*key)})

    def reissue(self, person, ticket):
        require(person in self.active, "nobody of that name")
        self.record({("ticket", person): ticket})

    def drop(self, person):
        require(person in self.active, "nobody of that name")
        self.record({("dropped", person): True})

    def erase(self, person):
        require(person in self.people, "nobody of that name")
        self.erased.add((person, self.people.pop(person)))
        self.end_the_walk_back()
        changes = [change for entry in self.log.values() for change in entry.changes.items()]
        their_teams = {new[0] for key, (_, new) in changes if key[:2] == ("team", person)}
        self.forget(person)
        left_empty = their_teams - {self.fact(*key) for key in self.facts if key[0] == "team"}
        for team in left_empty - {None}:
            self.forget(team)
        for run in list(self.runs):
            run.players.discard(person)
            if run.entrant in {person} | left_empty:
                self.runs.remove(run)
                self.forget(run.id)

    def open(self, round, minutes):
        require(round in self.tables, "no table")
        self._require_playable(round)
        self.record({("dates", round): (self.now - 1, self.now + 60 * minutes)})

    def _require_extendable(self, round):
        self._require_playable(round)
        require(round in self.scored_rounds or self.window(round)[1] < math.inf, "practice that never closes")

    def extend(self, who, round, minutes=0, until=0):
        self._require_extendable(round)
        people = self._named(who, round)
        entrant = self.entrant(min(people), round)
        deadline = self.deadline(entrant, round)
        old_minutes, old_until = self.extension(self.members(entrant, round), round)
        if until:
            require(until > max(self.now, old_until) and not until <= deadline < math.inf, "no extension")
            self.record({("extension", each, round): (self.extension({each}, round)[0], until) for each in people})
            return
        if deadline < self.now or deadline == old_until:
            old_until = max(deadline, self.now) + 60 * minutes
        self.record({("extension", person, round): (old_minutes + minutes, old_until) for person in people})

    def extend_from(self, rows, round):
        self._require_extendable(round)
        closes = self.window(round)[1]
        values = {}
        for person, (minutes, until) in rows.items():
            old_minutes, old_until = self.extension(self._named(person, round), round)
            if until > old_until:
                require(until > self.now and not until <= closes < math.inf, "no extension")
                values["extension", person, round] = (old_minutes, until)
            elif minutes > old_minutes:
                has_passed = max(closes + 60 * old_minutes, old_until) < self.now
                from_now = self.now + 60 * (minutes - old_minutes)
                values["extension", person, round] = (minutes, from_now if has_passed else old_until)
        if values:
            self.record(values)

    def void(self, who, round):
        self._require_round(round)
        require(self.ended(round) == math.inf, "the run could not be played again")
        runs = self.standing_runs(self.entrant(min(self._named(who, round)), round), round)
        require(runs, "no run")
        self.record({("void", run.id, round): True for run in runs})

    def adjust(self, who, round, score):
        self._require_round(round)
        require(not self.is_held_up(round), "it may be a renamed round")
        self.record({("adjusted", person, round): score for person in self._named(who, round)})

    def freeze(self, round, frozen):
        self._require_round(round, unrevealed=frozen)
        if frozen != (self.frozen_since(round) < math.inf):
            self.record({("frozen", round): self.now if frozen else None})

    def restart(self, round):
        self._require_round(round, unrevealed=True)
        require(self.fact("seal", round), "no run yet")
        self.record({("seal", round): None})

    def reveal(self, round):
        self._require_round(round)
        if round in self.revealed:
            return
        require(round in self.scored_rounds and not self.is_held_up(round), "not a scored round that can be graded")
        require(self.rules(round).world is not None, "the world's file is missing")
        for each in (self.sharing(self.rules(round).world) & self.scored_rounds) | {round}:
            require(self.is_over(None, each), "the round has not closed")
            require(
                not any(self.can_still_play(entrant, each) for entrant in self.entrants(each)), "someone can still play"
            )
        self.revealed[round] = self.now
        self.end_the_walk_back()
        self._seal(round, "reveal")
        self._make_known(round)

    def grades(self, round):
        self._require_round(round)
        require(not self.is_held_up(round), "it may be a renamed round")
        require(self.active, "nobody is enrolled")
        return {person: self.score(person, round) for person in self.active}

    def reset(self, person, round, ticket):
        """The scored run that goes on, or None if a new run opens."""
        require(person in self.active and self.fact("ticket", person) == ticket, "the ticket has stopped")
        self._require_round(round)
        entrant = self.entrant(person, round)
        if run := self.run_of(entrant, round):
            return run
        require(self.is_open(entrant, round), "not open")
        self._require_playable(round)
        return None

    def begin_run(self, round, run_id):
        self._seal(round, run_id)
        self.facts["last opened", round] = (self.next_entry, None)
        if self.rules(round).practice:
            self._make_known(round)

    def _seal(self, round, cause):
        if not self.fact("seal", round):
            self.facts["seal", round] = (Seal(self.rules(round), cause), None)

    def _make_known(self, round):
        if self.rules(round).world != FAMILY:
            self.known_worlds.setdefault(self.rules(round).world, self.now)

    def restored(self, backup):
        """Reveals and erasures stay in force, and nobody plays again what they have seen."""
        term = copy.deepcopy(backup)
        term.end_the_walk_back()
        term.now = self.now
        term.files = self.files | term.files
        term.revealed = self.revealed | term.revealed
        term.known_worlds = self.known_worlds | term.known_worlds
        present = {run.id: run for run in self.runs}
        for run in term.runs:
            if run.id in present and present[run.id].steps_left < run.steps_left:
                run.states = present[run.id].states
                run.rewards = list(present[run.id].rewards)
                run.last_step = present[run.id].last_step
        for person, _ in self.erased & term.people.items():
            term.erase(person)
        term.erased |= self.erased
        for (person, round), score in self._scores_to_keep().items():
            if term._would_lose(person, round, score):
                term.people.setdefault(person, self.people[person])
                term.facts["kept", person, round] = ((score, self.now), None)
        return term

    def _scores_to_keep(self):
        """A score if its round has ended for good, and else a blank."""
        scores = {key[1:]: self.fact(*key)[0] for key in self.facts if key[0] == "kept"}
        for person, round in itertools.product(self.enrolled, self.scored_rounds):
            if self.can_grade(person, round) and not self.kept(person, round):
                scores.pop((person, round), None)
                if self.has_entered(person, round) and self.ended(round) < math.inf:
                    scores[person, round] = self.own_score(person, round)
                elif self.run_of(self.entrant(person, round), round):
                    scores[person, round] = None
        return scores

    def _would_lose(self, person, round, score):
        if not self.can_grade(person, round):
            return True
        if score is None:
            return not (self.has_entered(person, round) or self.kept(person, round))
        return score != self.own_score(person, round)
