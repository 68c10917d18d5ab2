"""What `grades` writes and says, and what the public may see."""

import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest

from env_server.contest.board import snapshot
from env_server.contest.folder.contest import Contest
from env_server.contest.results import reference_agents
from env_server.contest.runs import sources
from env_server.contest.state.state import State
from env_server.evaluation.measure import Measurement
from tests.support.classroom import LocalClassroom, read_csv
from tests.support.helpers import python, write


def grades(room):
    return [row["Contest final"] for row in read_csv("g.csv")]


def test_grades_reports_how_many_are_graded_blank_zero_and_adjusted(room, clock):
    room.enrol(write("r.csv", "id,name\ns3,Di\ns4,Ed\ns5,Flo\n"))
    room.play("s0")
    room("adjust", "s1", "--score", 0.5, "--reason", "appeal")
    room("adjust", "s2", "--excuse")
    room("extend", "s3", "--minutes", 60)
    room("drop", "s5")
    clock.advance(61)
    said = room("grades", "g.csv", "--points", 20, "--full-marks", 1)
    assert grades(room) == ["20.00", "10.00", "", "", "0.00"]
    assert "3 graded, of which 1 zero and 1 adjusted. 2 blank." in said
    assert "can still play: Di (s3)" in said
    assert room.board()["entrants"] == 5


@pytest.mark.parametrize(
    "command",
    [
        ("grades", "g.csv"),
        ("open", "--minutes", 1),
        ("void", "s0"),
        ("freeze",),
        ("restart",),
        ("reveal", "out"),
        ("extend", "s0", "--minutes", 1),
        ("adjust", "s0", "--excuse"),
    ],
)
def test_with_several_scored_rounds_a_change_needs_its_round(command):
    room = LocalClassroom()
    room.edit_round("quiz")
    assert "Give --round with one of: final, quiz" in room(*command, fails=True)


@pytest.mark.parametrize(
    ("table", "column", "row"), [("run_worlds", "archive", ""), ("steps", "actions", "AND sequence = 2")]
)
def test_one_flipped_bit_costs_only_that_runs_grade(room, table, column, row):
    room.play("s0")
    room.play("s1")
    with closing(sqlite3.connect(room.folder / "contest.sqlite", isolation_level=None)) as store:
        data = bytearray(store.execute(f"SELECT {column} FROM {table} WHERE run = 1 {row}").fetchone()[0])
        data[100 % len(data)] ^= 1
        store.execute(f"UPDATE {table} SET {column} = ? WHERE run = 1 {row}", [data])
    assert "Student 0 (s0) is damaged" in room.attempt("grades", "g.csv", "--full-marks", 1).stderr
    assert grades(room) == ["", "100.00", ""]
    assert len(room.board()["ranking"]) == 1
    assert "damaged" in room.serve().refusal("s0")
    room("void", "s0")
    assert room.play("s0").sequence


@pytest.mark.parametrize("before_the_name", [0, 5], ids=["its round's name", "its header"])
def test_a_flipped_bit_in_the_index_of_runs_costs_only_that_runs_grade(room, clock, before_the_name):
    room.play("s0")
    room.play("s1")
    clock.advance(61)
    scores = room.scores()
    room.stop()
    path = room.folder / "contest.sqlite"
    with closing(sqlite3.connect(path)) as store:
        (page,) = store.execute("SELECT rootpage FROM sqlite_master WHERE name = 'sqlite_autoindex_runs_2'").fetchone()
        (page_size,) = store.execute("PRAGMA page_size").fetchone()
    data = bytearray(path.read_bytes())
    data[data.index(b"final", (page - 1) * page_size) - before_the_name] ^= 64  # in the entry of the later run
    path.write_bytes(data)
    assert room.scores() == scores | {"s1": None}
    assert "Student 1 (s1) is damaged" in room.attempt("grades", "g.csv").stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of a process's files")
def test_grades_are_written_when_the_store_of_a_crashed_server_cannot_grow(room):
    import resource

    room.play("s0")
    room.play("s1")
    room.results()  # compiles what the command needs
    room.play("s2")
    crashed = shutil.copytree(room.folder, "crashed", ignore=shutil.ignore_patterns("*-shm"))
    python(
        *("-B", "-m", "env_server", "contest", "grades", crashed, "g.csv", "--full-marks", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert grades(room) == ["100.00"] * 3


def test_a_freeze_during_a_slow_snapshot_hides_the_newer_score(room, monkeypatch):
    room.play("s0")
    room.play("s1", steps=1)
    scored = snapshot.scored

    def freeze_and_finish_first(store, unscored):
        monkeypatch.setattr(snapshot, "scored", scored)
        room("freeze")
        room.play("s1")
        return scored(store, unscored)

    monkeypatch.setattr(snapshot, "scored", freeze_and_finish_first)
    assert [len(room.board()["ranking"]) for _ in range(2)] == [1, 1]
    assert room.scores()["s1"] > 0


def test_reference_agents_are_measured_in_batches_within_the_limits_of_a_run(room, monkeypatch):
    outcomes = []

    def measure(experiment):
        outcomes.append(len(experiment.masked.mdp.successor))
        nothing = np.zeros((experiment.lanes, experiment.episodes))
        return Measurement(nothing, nothing, np.ones(experiment.lanes))

    room.edit_round("final", world="garnet:states=50", lanes=1)
    monkeypatch.setattr(sources, "MAX_RUN_OUTCOMES", 2000)
    monkeypatch.setattr(reference_agents, "measure", measure)
    with Contest(room.folder) as contest:
        reference_agents.measure_reference(contest, State(contest).round("final"), "random")
    assert len(outcomes) == reference_agents.REFERENCE_BATCHES
    assert max(outcomes) <= 2000
