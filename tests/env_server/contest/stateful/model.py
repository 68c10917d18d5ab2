"""What a contest is, according to its manual. It imports nothing of the product. Times are in seconds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.env_server.contest.stateful.scores import STEPS, run_score

FAMILY = "garnet:states=4,actions=2,branching=2"
EXCUSED = "excused"


class Rules(NamedTuple):
    """`world` is FAMILY or a file's name. In sealed rules, the number of the file's content replaces its name."""

    world: str | int
    lanes: int = 1
    episodes: int = 2
    practice: bool = False


class Seal(NamedTuple):
    """The rules that a round's first run fixed. A restart leads to another seal, even if the rules are the same."""

    rules: Rules
    first_run: str


@dataclass
class Run:
    """What a player has seen of a run."""

    id: str
    round: str
    seal: Seal
    entrant: str | tuple
    players: set
    worlds: list
    states: list
    rewards: list = field(default_factory=list)
    last_step: float = 0.0
    opened: float = 0.0

    @property
    def rules(self):
        return self.seal.rules

    @property
    def steps_left(self):
        return self.rules.episodes * STEPS - len(self.rewards)


@dataclass
class Model:
    """The settings, the runs, and the facts that commands change. Everything else follows from them."""

    now: float
    tables: dict = field(default_factory=dict)  # round: its Rules in contest.toml
    titles: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)  # name: the number of the world in it
    runs: list = field(default_factory=list)
    facts: dict = field(default_factory=dict)  # (kind, whose...): (value, the number of the entry that set it)
    log: dict = field(default_factory=dict)
    next_entry: int = 1
    people: dict = field(default_factory=dict)  # person: their first ticket
    erased: set = field(default_factory=set)  # of first tickets
    revealed: dict = field(default_factory=dict)  # round: when
    known_worlds: dict = field(default_factory=dict)  # world: when it was first practised on or revealed

    def fact(self, *key, default=None):
        value, _ = self.facts.get(key, (None, None))
        return default if value is None else value

    @property
    def enrolled(self):
        return {person for person in self.people if self.fact("ticket", person)}

    @property
    def active(self):
        return {person for person in self.enrolled if not self.fact("dropped", person)}

    @property
    def rounds(self):
        """A round outlasts its table once it has been played."""
        return self.tables.keys() | {key[1] for key in self.facts if key[0] == "seal" and self.fact(*key)}

    @property
    def scored_rounds(self):
        return {round for round in self.rounds if not self.rules(round).practice}

    def rules(self, round):
        """The world is None if its file is missing."""
        if seal := self.fact("seal", round):
            return seal.rules
        rules = self.tables[round]
        return rules if rules.world == FAMILY else rules._replace(world=self.files.get(rules.world))

    def sharing(self, world):
        """The rounds that play this fixed world."""
        return {round for round in self.rounds if world != FAMILY and self.rules(round).world == world}

    def ended(self, round):
        """When a round was ended for good: by its reveal or, once it has begun, by its world becoming known."""
        is_bound = self.fact("seal", round) and round in self.scored_rounds
        known = self.known_worlds.get(self.rules(round).world, math.inf) if is_bound else math.inf
        return min(known, self.revealed.get(round, math.inf))

    def is_held_up(self, round):
        """Whether this new scored round might be another one, whose runs or changes a renaming would lose."""
        is_new = round in self.scored_rounds and not self.fact("seal", round)
        changed = {
            key[-1]
            for key in self.facts
            if key[0] in ("extension", "adjusted", "own teams") and self.fact(*key) is not None
        }
        return is_new and bool((self.scored_rounds - self.tables.keys()) | (changed - self.rounds))

    def entrant(self, person, round):
        """The person's team, as its name and the round whose list has it, or else the person."""
        scope = round if self.fact("own teams", round) else ""
        return self.fact("team", person, scope, default=person)

    def entrants(self, round):
        return {self.entrant(person, round) for person in self.active}

    def members(self, entrant, round):
        return {person for person in self.enrolled if self.entrant(person, round) == entrant}

    def stands(self, run):
        return run.seal == self.fact("seal", run.round) and not self.fact("void", run.id, run.round)

    def standing_runs(self, entrant, round):
        return [run for run in self.runs if (run.entrant, run.round) == (entrant, round) and self.stands(run)]

    def run_of(self, entrant, round):
        """The run that counts in a scored round: the first that has not been set aside."""
        return next(iter(self.standing_runs(entrant, round)), None)

    def window(self, round):
        opens, closes = self.fact("dates", round, default=(None, None))
        if self.rules(round).practice and round in self.tables:
            return opens or 0, closes or math.inf
        return (opens, closes) if opens and closes else (math.inf, math.inf)

    def extension(self, people, round):
        """The most minutes and the latest fixed time that any of them has."""
        granted = [self.fact("extension", person, round, default=(0, 0)) for person in people & self.active]
        return tuple(map(max, zip((0, 0), *granted, strict=True))) if granted else (0, 0)

    def deadline(self, entrant, round):
        minutes, until = self.extension(self.members(entrant, round), round)
        return min(max(self.window(round)[1] + 60 * minutes, until), self.ended(round))

    def is_over(self, entrant, round):
        return self.now >= self.deadline(entrant, round)

    def is_open(self, entrant, round):
        return round in self.tables and self.window(round)[0] <= self.now and not self.is_over(entrant, round)

    def can_still_play(self, entrant, round):
        run = self.run_of(entrant, round)
        return not self.is_over(entrant, round) and (run is None or run.steps_left > 0)

    def played_score(self, entrant, round):
        if self.can_still_play(entrant, round):
            return None
        run = self.run_of(entrant, round)
        return run_score(run) if run else 0.0

    def has_entered(self, person, round):
        return bool(self.run_of(self.entrant(person, round), round))

    def kept(self, person, round):
        """The score or the blank from before a restore, with its time, unless a run has taken its place."""
        kept = self.fact("kept", person, round)
        run = self.run_of(self.entrant(person, round), round)
        return None if kept and run and (kept[0] is None or run.opened > kept[1]) else kept

    def own_score(self, person, round):
        kept = self.kept(person, round)
        return kept[0] if kept else self.played_score(self.entrant(person, round), round)

    def can_grade(self, person, round):
        return person in self.enrolled and round in self.rounds and not self.is_held_up(round)

    def score(self, person, round):
        """None is a blank grade."""
        adjusted = self.fact("adjusted", person, round)
        if adjusted is None:
            return self.own_score(person, round)
        return None if adjusted == EXCUSED else adjusted

    def public_score(self, entrant, round):
        """What the board shows: the played score, if the run had ended before any freeze."""
        run = self.run_of(entrant, round)
        if run is None or self.can_still_play(entrant, round):
            return None
        ended = max(run.last_step, self.deadline(entrant, round)) if run.steps_left else run.last_step
        return run_score(run) if ended <= self.frozen_since(round) else None

    def frozen_since(self, round):
        return math.inf if round in self.revealed else self.fact("frozen", round, default=math.inf)
