"""Does each thing to the real contest and to the model, and compares what comes of it."""

import copy
import math
from collections import Counter
from datetime import datetime

from pytest import approx

from tests.env_server.contest.stateful.log import RefusedError
from tests.env_server.contest.stateful.model import Run
from tests.env_server.contest.stateful.scores import STEPS, run_score
from tests.support.classroom import read_csv

POINTS = 50
FULL_MARKS = 125

outcomes = Counter()
"""How often each command was done, or refused for each reason."""


def predict(term, name, *arguments):
    """The model after a command and what the command gives, or None and the refusal."""
    after = term if name in ("grades", "reset") else copy.deepcopy(term)  # those two change nothing
    try:
        result = getattr(after, name)(*arguments)
    except RefusedError as refusal:
        outcomes[name, str(refusal)] += 1
        return None, refusal
    outcomes[name, "done"] += 1
    return after, result


class CheckedTerm:
    """The real contest, `room`, beside its model, `term`."""

    def __init__(self, room, term):
        self.room = room
        self.term = term
        self.tickets = {}  # (person, the name of the file that it came in): ticket
        self.labels_seen = set()
        self.crash_at = None

    def command(self, name, arguments, line):
        """Runs the command `line`, which the model knows as `name`. Returns whether it was done."""
        self.term.next_entry = self.room.last_entry() + 1
        after, reason = predict(self.term, name, *arguments)
        if self.crash_at is None:
            outcome = self.room.attempt(*line)
        else:
            outcome = self.room.power_cut(lambda: self.room.attempt(*line), self.crash_at)
            self.room.serve()
        assert (outcome.exit_code == 0) == bool(after), f"{line}: the model says {reason!r}, but:\n{outcome.output}"
        if after and self.crash_at is not None and self.room.last_entry() < self.term.next_entry:
            after = None
        if "--tickets" in line:
            self._keep_tickets(line[line.index("--tickets") + 1])
        self.crash_at = None
        self.term = after or self.term
        return bool(after)

    def edit_dates(self, round, dates):
        _, entry = self.term.facts.get(("dates", round), (None, None))
        self.term.facts["dates", round] = (dates, entry)

    def _keep_tickets(self, file):
        if file.exists():
            self.tickets |= {(row["id"], file.name): row["ticket"] for row in read_csv(file)}

    def play(self, person, ticket_file, round, steps, mistakes):
        """Takes up to that many steps. The bits of `mistakes` say which are as bad as can be."""
        ticket = self.tickets[person, ticket_file]
        self.term.next_entry = self.room.last_entry() + 1
        after, resumed = predict(self.term, "reset", person, round, ticket_file)
        response = self.room.try_reset(ticket, round=round)
        assert bool(response) == bool(after), f"the model says {resumed!r}, but: {response or self.room.last_refusal}"
        if not response:
            return
        run = resumed or self._new_run(person, round, response)
        assert (response.run_id, response.sequence) == (run.id, len(run.rewards))
        for _ in range(min(steps, run.steps_left)):
            if not self.step(ticket, run, self.term.is_open(run.entrant, round), mistakes):
                break
        self._check_score_in_reset(ticket, run)

    def _new_run(self, person, round, response):
        term = self.term
        rules = term.rules(round)
        assert rules.practice or rules.world not in term.known_worlds, "a scored run on a known world"
        assert response.labels_id not in self.labels_seen, "a new run repeats an earlier draw"
        assert (len(response.current_states), response.episodes) == (rules.lanes, rules.episodes)
        self.labels_seen.add(response.labels_id)
        worlds = self.room.true_worlds(response)
        if isinstance(rules.world, int):
            rewards = {r for world in worlds for rows in world.outcomes.values() for row in rows for _, _, r in row}
            assert max(rewards) == 2 + rules.world, "not the world that was sealed"
        term.begin_run(round, response.run_id)
        entrant = term.entrant(person, round)
        players = term.members(entrant, round)
        run = Run(
            response.run_id, round, term.fact("seal", round), entrant, players, worlds, [*response.current_states]
        )
        run.last_step = term.now
        run.opened = term.now
        if not rules.practice:
            term.runs.append(run)
        return run

    def step(self, ticket, run, is_allowed, mistakes=0):
        done = len(run.rewards)
        choose = min if mistakes >> done & 1 else max
        lanes = zip(run.worlds, run.states, strict=True)
        values = [world.action_values(state, STEPS - done % STEPS, max) for world, state in lanes]
        reply = self.room.try_step(ticket, run.id, done + 1, [each.index(choose(each)) for each in values])
        outcomes["step", "done" if reply else "refused"] += 1
        assert bool(reply) == is_allowed, reply or self.room.last_refusal
        if reply:
            assert run.rules.practice or run.rules.world not in self.term.known_worlds, "a step on a known world"
            run.rewards.append(reply.rewards.tolist())
            run.states = reply.current_states.tolist()
            run.last_step = self.term.now
        return bool(reply)

    def step_without_a_reset(self, person, run):
        """As a client does that has stayed connected."""
        term = self.term
        if ticket := self.tickets.get((person, term.fact("ticket", person))):
            is_theirs = person in term.active and term.run_of(term.entrant(person, run.round), run.round) is run
            self.step(ticket, run, is_theirs and term.is_open(run.entrant, run.round))

    def _check_score_in_reset(self, ticket, run):
        response = self.room.try_reset(ticket, run_id=run.id)
        has_ended = not run.steps_left or self.term.is_over(run.entrant, run.round)
        is_public = has_ended and self.term.frozen_since(run.round) == math.inf
        assert response.HasField("score") == is_public
        if is_public:
            assert response.score == approx(run_score(run))

    def check_all_grades(self):
        return {round: self._check_grades(round) for round in sorted(self.term.scored_rounds)}

    def _check_grades(self, round):
        """Returns the grades in the file, or None if there is none."""
        after, scores = predict(self.term, "grades", round)
        file = self.room.new_path(".csv")
        outcome = self.room.attempt("grades", file, "--round", round, "--points", POINTS, "--full-marks", FULL_MARKS)
        assert (outcome.exit_code == 0) == file.exists() == bool(after), outcome.output
        if not after:
            return None
        title = self.term.titles.get(round, f"Contest {round}")
        grades = {row["id"]: float(row[title]) if row[title] else None for row in read_csv(file)}
        expected = {who: score and POINTS * min(1, score / FULL_MARKS) for who, score in scores.items()}
        assert grades == approx(expected, abs=0.0051), f"{round}: {grades}, but the model has {expected}"
        return grades

    def check_boards(self):
        term = self.term
        boards = self.room.boards()
        assert boards.keys() == term.tables.keys()
        for round in term.scored_rounds & boards.keys():
            public = [term.public_score(entrant, round) for entrant in term.entrants(round)]
            expected = sorted(score for score in public if score is not None)
            assert sorted(row["score"] for row in boards[round]["ranking"]) == approx(expected, abs=0.051), round

    def check_deadlines(self, round):
        for row in self.room("status", "--round", round, "--json")["entrants"]:
            shown = datetime.fromisoformat(row["deadline"]).timestamp() if row["deadline"] else math.inf
            assert shown == approx(self.term.deadline(self.term.entrant(row["id"], round), round), abs=2)
