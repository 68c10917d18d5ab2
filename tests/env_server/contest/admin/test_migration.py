"""Folders that the released version wrote, in store format 1, open whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

from env_server.contest.admin import migration
from tests.support.classroom import Clock, LocalClassroom, read_csv
from tests.support.helpers import DATA, env_server

EXPECTED = json.loads((DATA / "contest-1-midway/expected.json").read_text())


@pytest.fixture
def old(monkeypatch):
    """It has a team, an erasure, a revealed quiz, and a frozen final with a void, extensions and unfinished runs."""
    Clock(monkeypatch, EXPECTED["written_at"] + 60)
    with LocalClassroom(people=0) as room:
        room.folder = shutil.copytree(DATA / "contest-1-midway", Path("old"))
        room.tickets = {row["id"]: row["ticket"] for row in read_csv("old/tickets.csv")}
        yield room


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        return store.execute(statement).fetchall()


def test_a_finished_contest_has_the_same_scores_from_its_stored_worlds_and_steps():
    folder = shutil.copytree(DATA / "contest-1", Path("old"))
    expected = json.loads((folder / "expected.json").read_text())
    sql(folder / "contest.sqlite", "DELETE FROM scores WHERE run IN (SELECT run FROM draws)")
    for name in ("practice", "final"):
        found = env_server("contest", "results", folder, "--round", name, "--json")["entrants"]
        assert [[row["id"], approx(row["score"]), row["steps"], row["finished"]] for row in found] == expected[name]


def test_a_contest_in_mid_round_has_the_same_results_and_goes_on(old):
    sql("old/contest.sqlite", "DELETE FROM scores WHERE run IN (SELECT run FROM draws)")
    for name in ("practice", "quiz", "final", "exam"):
        rows = old.results(name).values()
        assert [[r["id"], r["alias"], approx(r["score"]), r["steps"], r["finished"]] for r in rows] == EXPECTED[name]
    assert sql("old/contest.sqlite.format-1", "PRAGMA user_version") == [(1,)]
    old.serve()
    run = old.reset("s4", round="final")
    assert (run.sequence, run.current_states[0]) == (1, EXPECTED["state_of_s4"])
    old.play("s4")
    assert old.results()["s4"]["finished"]
    assert EXPECTED["final"][1][1] not in [row["alias"] for row in old.board()["ranking"]]  # it ended after the freeze
    assert "closed" in old.refusal("s3")
    assert "ticket" in old.refusal("s6")
    assert old.play("s0", "practice").sequence


def test_an_old_void_can_be_undone(old):
    (entry,) = [entry for entry in old("log", "--json")["entries"] if entry["action"] == "void"]
    old("undo", entry["number"])
    assert old.scores()["s3"] == approx(EXPECTED["voided_score"])


def test_old_rounds_are_sealed_from_their_runs_and_old_reveals_still_count(old):
    Path("old/exam.csv").unlink()
    Path("old/quiz.csv").rename("old/again.csv")
    old.edit_round("exam", lanes=5)
    old.edit_round("again", world="again.csv")
    assert "debriefs show it" in old("open", "--round", "again", "--minutes", 5, fails=True)
    assert len(old.open(round="exam").serve().play("s3", "exam").current_states) == 2


def test_a_failed_migration_leaves_format_1(old, monkeypatch):
    before = sql("old/contest.sqlite", "SELECT * FROM sqlite_master")
    with monkeypatch.context() as patch:
        patch.setattr(migration, "_seal_begun_rounds", lambda contest: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            old("log")
    assert sql("old/contest.sqlite", "SELECT * FROM sqlite_master") == before
    assert "migrate" in old("log")


@pytest.mark.slow
def test_a_store_that_an_old_server_has_open_is_not_migrated(old):
    with closing(sqlite3.connect("old/contest.sqlite")) as server:
        server.execute("SELECT * FROM log").fetchall()
        assert "Stop the contest's server" in old("log", fails=True)
        backup = shutil.copytree(DATA / "contest-1-midway", "backup")
        assert "Stop the contest's server" in env_server("contest", "restore", backup, "old", fails=True)


def test_an_old_backup_can_be_restored_and_an_erasure_deletes_the_old_copy(old):
    old("erase", "s5", "--yes")
    shutil.copytree(DATA / "contest-1-midway", "backup")
    env_server("contest", "restore", "backup", "old")
    assert list(old.results()) == ["s0", "s1", "s2", "s3", "s4"]
    assert [path.name for path in Path("old").glob("contest.sqlite*")] == ["contest.sqlite"]
    assert sql("backup/contest.sqlite", "PRAGMA user_version") == [(1,)]


def test_a_store_from_the_future_is_refused():
    room = LocalClassroom()
    sql(room.folder / "contest.sqlite", "PRAGMA user_version = 99")
    assert "Upgrade" in room("results", fails=True)


def test_what_an_old_grade_follows_from_gets_a_checksum(old):
    scores = old.scores()
    sql("old/contest.sqlite", "UPDATE scores SET summary = json_set(summary, '$[0]', 99)")
    assert old.scores() == approx(scores)
    sql("old/contest.sqlite", "UPDATE steps SET at = at + 1")
    assert old.results()["s4"]["status"] == "damaged"
