"""Backups: serving one, restoring one, and copying one over a crashed folder."""

import shutil
from pathlib import Path

import pytest

from tests.support.classroom import LocalClassroom
from tests.support.helpers import env_server, write


def test_a_served_backup_gives_fresh_worlds(room):
    room("backup", "copy")
    first = room.reset("s0", round="final")
    room.folder = Path("copy")
    second = room.serve().reset("s0", round="final")
    assert second.labels_id != first.labels_id


def test_restore_goes_back_keeps_what_is_final_and_can_be_taken_back(room, clock):
    room.play("s0")
    room("backup", "copy")
    room.play("s1")
    room("erase", "s2", "--yes")
    clock.advance(61)
    room("reveal", "out", "--yes")
    latest = room.scores()
    assert "Stop it first" in env_server("contest", "restore", "copy", room.folder, "--yes", fails=True)
    room.stop()
    question = env_server("contest", "restore", "copy", room.folder, fails=True)
    assert "1 scored run(s) were played since the backup: Student 1 (s1) in final (revealed" in question
    assert room.scores() == latest
    env_server("contest", "restore", "copy", room.folder, "--yes")
    assert room.scores() == latest
    assert b"Student 2" not in (room.folder / "contest.sqlite").read_bytes()
    assert "revealed" in room("open", "--minutes", 5, fails=True)
    env_server("contest", "restore", "class-before-restore-1", room.folder)
    assert room.scores() == latest


def test_restore_mends_a_ruined_folder_and_refuses_another_contests_backup(room):
    room.play("s0")
    scores = room.scores()
    room("backup", "copy")
    room.stop()
    assert "not a backup of" in env_server(
        "contest", "restore", LocalClassroom("other").folder, room.folder, fails=True
    )
    for name in ("contest.sqlite", "contest.toml", "worlds.key"):
        write(room.folder / name, "ruined" * 100 if "sqlite" in name else "")
    env_server("contest", "restore", "copy", room.folder)
    assert room.scores() == scores


def test_a_backup_copied_over_a_crashed_folder_is_not_mixed_with_its_wal(room):
    room.play("s0")
    room("backup", "copy")
    expected = room.results()
    env_server("contest", "results", "copy")  # looking into a backup must not spoil it
    room.play("s1")
    crashed = shutil.copytree(room.folder, Path("crashed"))
    assert (crashed / "contest.sqlite-wal").stat().st_size
    room.folder = shutil.copytree("copy", crashed, dirs_exist_ok=True)
    assert room.results() == expected


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_an_interrupted_backup_says_so(room, damage):
    room("backup", "copy")
    damage(Path("copy/contest.sqlite"))
    assert "interrupted" in env_server("contest", "results", "copy", fails=True)
    assert "interrupted" in env_server("contest", "restore", "copy", "new", fails=True)


def test_nobody_plays_the_rest_of_a_run_twice(room):
    room.play("s0", steps=3)
    room("backup", "copy")
    finished = room.play("s0")
    scores = room.scores()
    room.stop()
    for _ in range(2):
        assert "keep the steps played since" in env_server("contest", "restore", "copy", room.folder)
        assert room.scores() == scores
    assert room.serve().reset("s0", round="final").sequence == finished.sequence


def test_restore_names_the_runs_whose_later_steps_it_cannot_know(room):
    room.play("s0", steps=3)
    room.play("s1")
    room("backup", "copy")
    room.stop()
    write(room.folder / "contest.sqlite", "ruined" * 100)
    assert "are lost: Student 0 (s0) in final." in env_server("contest", "restore", "copy", room.folder)


def test_restore_says_whose_play_which_changes_and_which_edits_it_sets_aside(room):
    room("backup", "copy")
    room.play("s1")
    room("adjust", "s0", "--score", 70, "--reason", "appeal")
    final = room.rounds()["final"]
    room.edit_round("final", closes=final["closes"].replace(year=2999), title="Lab 1")
    room.configure(rounds=room.rounds() | {"resit": final})
    room.stop()
    assert "Student 1 (s1) in final" in env_server("contest", "restore", "copy", room.folder, fails=True)
    said = env_server("contest", "restore", "copy", room.folder, "--yes")
    assert "set aside: Student 1 (s1) in final." in said
    assert "adjust in final for Student 0 (s0) (appeal)\n       adjustment: as played -> 70" in said
    for edit in ("resit is gone", "`title` of final", "The times of final", "to 2999-"):
        assert edit in said
    assert "contest.toml" not in env_server("contest", "restore", "copy", room.folder)


def restore(room, backup="copy"):
    room.stop()
    return env_server("contest", "restore", backup, room.folder, "--yes")


def test_a_revealed_rounds_scores_outlast_any_restore_even_of_people_whom_the_backup_lacks(room, clock):
    room("backup", "copy")
    late = write("late.csv", "id,name\nlate,Late Comer\n")
    room.enrol(late)
    for who in ("s0", "s1", "late"):
        room.play(who)
    clock.advance(61)
    room("reveal", "out", "--yes")
    scores = room.scores()
    room("drop", "s1")
    for _ in range(2):
        assert "3 score(s) of revealed rounds are kept" in restore(room)
    assert list(room.scores()) == ["s0", "s1", "s2"]
    room.enrol(late)
    assert (room.scores(), min(scores["s0"], scores["s1"], scores["late"]) > 0) == (scores, True)
    assert room("grades", "grades.csv", "--json")["explanations"]["Kept from before a `restore`"] == [
        "s0",
        "s1",
        "late",
    ]


@pytest.mark.parametrize("is_ruined", [False, True])
def test_a_run_that_a_restore_sets_aside_is_a_blank_until_it_is_played_again(room, clock, is_ruined):
    room("backup", "copy")
    room.play("s0")
    clock.advance(61)
    room.stop()
    if is_ruined:
        write(room.folder / "contest.sqlite", "ruined" * 100)
    restore(room)
    assert (room.scores()["s0"], room.scores()["s1"]) == (None, None if is_ruined else 0)
    room("extend", "s0", "--minutes", 5)
    room.serve().play("s0")
    assert room.scores()["s0"] > 0


@pytest.mark.parametrize("later", [lambda room: room.play("s1"), lambda room: room("void", "s0")])
def test_swapped_arguments_do_not_overwrite_the_backup_unasked(room, later):
    room.play("s0")
    room("backup", "copy")
    before = Path("copy/contest.sqlite").read_bytes()
    later(room)
    room.stop()
    assert "may be swapped" in env_server("contest", "restore", room.folder, "copy", fails=True)
    assert Path("copy/contest.sqlite").read_bytes() == before
