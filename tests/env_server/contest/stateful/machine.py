"""What can happen in any round, as the rules of a state machine: commands, new times, crashes and restores."""

import copy
import random
import secrets
import shutil
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from tests.env_server.contest.stateful.checked_term import CheckedTerm
from tests.env_server.contest.stateful.choices import (
    EXTRA_MINUTES,
    FROM_NOW,
    PEOPLE,
    RARELY,
    RECENT,
    ROUNDS,
    TEAMS,
    THEN,
    WHO,
    recent,
)
from tests.env_server.contest.stateful.driver import Driver, moment
from tests.env_server.contest.stateful.model import EXCUSED
from tests.support.helpers import env_server


class AnyCourse(RuleBasedStateMachine):
    """A subclass names its `rounds`, and says how `everyone_plays`."""

    def __init__(self, clock, monkeypatch, new_term):
        super().__init__()
        monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)  # so that a failure can be repeated
        self.root = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.clock = clock
        clock.time = 1_900_000_020
        self.room = Driver(self.root, clock)
        self.checked = CheckedTerm(self.room, new_term(clock.time))
        self.backups = []

    @property
    def term(self):
        return self.checked.term

    def teardown(self):
        self.room.close()
        shutil.rmtree(self.root)

    @rule(minutes=st.sampled_from([10, 30, 100]))
    def wait(self, minutes):
        self.term.now += 60 * minutes
        self.clock.time = self.term.now

    def _change(self, name, arguments, line, then):
        """`then` follows at once. An undo must bring back the grades as they were, and its undo the changed ones."""
        if then in ("undo", "redo"):
            self.checked.crash_at = None
            before = self.checked.check_all_grades()
        is_done = self.checked.command(name, arguments, line)
        entry = self.term.log.get(self.term.next_entry)
        if is_done and entry and entry.changes and then in ("undo", "redo"):
            after = self.checked.check_all_grades()
            for expected in (before, after) if then == "redo" else (before,):
                assert self.checked.command("undo", [self.term.next_entry], ["undo", self.term.next_entry])
                assert self.checked.check_all_grades() == expected

    def _in_round(self, name, round, arguments, line, then=""):
        self._change(name, arguments, [*line, "--round", round], then)
        if then in ("play", "finish"):
            self.wait(1)
            self.everyone_plays(round or "exam", steps=1 if then == "play" else 99)

    @rule(teams=st.dictionaries(PEOPLE, TEAMS, min_size=1), round=st.just("") | ROUNDS, then=THEN)
    def roster(self, teams, round, then):
        file = self.room.table_file("id,name,team", [(who, f"{who} Doe", team) for who, team in teams.items()])
        tickets = self.room.new_path(".csv")
        self._in_round("roster", round, [teams, round, tickets.name], ["roster", file, "--tickets", tickets], then)

    @rule(person=PEOPLE, then=THEN)
    def reissue(self, person, then):
        tickets = self.room.new_path(".csv")
        self._change("reissue", [person, tickets.name], ["reissue", person, "--tickets", tickets], then)

    @rule(person=PEOPLE, erase=RARELY, then=THEN)
    def drop_or_erase(self, person, erase, then):
        if erase:
            self.checked.command("erase", [person], ["erase", person, "--yes"])
        else:
            self._change("drop", [person], ["drop", person], then)

    @rule(round=ROUNDS, minutes=st.sampled_from([30.25, 0.25]), then=THEN)
    def open(self, round, minutes, then):
        self._in_round("open", round, [round, minutes], ["open", "--minutes", minutes], then)

    @rule(who=WHO, round=ROUNDS, minutes=EXTRA_MINUTES, then=THEN)
    def extend_by_minutes(self, who, round, minutes, then):
        self._in_round("extend", round, [who, round, minutes], ["extend", who, "--minutes", minutes], then)

    @rule(who=WHO, round=ROUNDS, minutes=FROM_NOW, then=THEN)
    def extend_until(self, who, round, minutes, then):
        until = self.term.now + 60 * minutes + 20
        line = ["extend", who, "--until", moment(until).isoformat()]
        self._in_round("extend", round, [who, round, 0, until], line, then)

    @rule(rows=st.dictionaries(PEOPLE, st.sampled_from([20.05, 90.05, 0]), min_size=1), round=ROUNDS, then=THEN)
    def extend_from_a_file(self, rows, round, then):
        until = self.term.now + 2440
        cells = [(who, minutes, not minutes and moment(until).isoformat()) for who, minutes in rows.items()]
        file = self.room.table_file("who,minutes,until", cells)
        requests = {who: (minutes, 0 if minutes else until) for who, minutes in rows.items()}
        self._in_round("extend_from", round, [requests, round], ["extend", "--from", file], then)

    @rule(who=WHO, round=ROUNDS, then=THEN)
    def void(self, who, round, then):
        if round in self.term.scored_rounds or round not in self.term.rounds:
            self._in_round("void", round, [who, round], ["void", who, "--yes"], then)

    @rule(who=WHO, round=ROUNDS, score=st.sampled_from([50, 0, EXCUSED]), then=THEN)
    def adjust(self, who, round, score, then):
        options = ["--excuse"] if score == EXCUSED else ["--score", score, "--reason", "appeal"]
        self._in_round("adjust", round, [who, round, score], ["adjust", who, *options, "--yes"], then)

    @rule(round=ROUNDS, unfreeze=RARELY, then=THEN)
    def freeze(self, round, unfreeze, then):
        self._in_round("freeze", round, [round, not unfreeze], ["freeze", *["--undo"] * unfreeze], then)

    @rule(round=ROUNDS, then=THEN)
    def restart(self, round, then):
        self._in_round("restart", round, [round], ["restart", "--yes"], then)

    @rule(round=ROUNDS, minutes_later=st.sampled_from([0, 40, 300]))
    def reveal(self, round, minutes_later):
        self.wait(minutes_later)
        self._in_round("reveal", round, [round], ["reveal", self.room.new_path(), "--yes"])

    @rule()
    def undo_the_latest(self):
        self.checked.command("undo", [], ["undo"])

    @rule(back=RECENT)
    def undo_any(self, back):
        number = recent(range(1, self.room.last_entry() + 1), back)
        self.checked.command("undo", [number], ["undo", number])

    @rule(round=ROUNDS)
    def status(self, round):
        if round in self.term.rounds and not self.term.is_held_up(round):
            self.checked.check_deadlines(round)

    def _save_settings(self):
        self.room.write_settings(self.term)
        self.room.let_settings_settle()

    @rule(round=ROUNDS, times=st.sampled_from([(-60, 30.25), (-60, -0.75), (4.25, 60.25), (-60, None), None]))
    def edit_times(self, round, times):
        if round in self.term.tables:
            self.checked.edit_dates(round, times and tuple(each and self.term.now + 60 * each for each in times))
            self._save_settings()

    @rule()
    def crash_now(self):
        self.room.power_cut()
        self.room.serve()

    @rule(at=st.integers(1, 6))
    def crash_in_the_next_command(self, at):
        self.checked.crash_at = at

    @rule()
    def backup(self):
        folder = self.room.new_path()
        self.room("backup", folder)
        self.backups.append((folder, copy.deepcopy(self.term)))

    @rule(back=RECENT, crash_at=st.sampled_from([0, 0, 0, 1, 2, 3]))
    def restore(self, back, crash_at):
        """A restore that a crash has cut short is run again."""
        folder, backup = recent(self.backups, back)
        line = ("contest", "restore", folder, self.room.folder, "--yes")
        self.room.stop()
        earlier = set(self.root.glob("*-before-restore-*"))
        if crash_at:
            self.room.power_cut(lambda: env_server(*line), crash_at)
        env_server(*line)
        kept = min(set(self.root.glob("*-before-restore-*")) - earlier, key=lambda path: (len(path.name), path))
        self.backups.append((kept, self.term))
        self.checked.term = self.term.restored(backup)
        self.room.serve()
