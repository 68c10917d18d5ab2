"""Every change but a reveal and an erasure can be taken back, and done again."""

from pathlib import Path

import pytest

from env_server.server.run import Refusal
from tests.support.helpers import write


@pytest.mark.parametrize(
    "command",
    [
        ("void", "s0"),
        ("adjust", "s0", "--score", 3, "--reason", "appeal"),
        ("adjust", "s1", "--excuse"),
        ("drop", "s0"),
        ("extend", "s1", "--minutes", 5),
        ("open", "--minutes", 5),
        ("freeze",),
        ("restart",),
        ("roster", "r.csv", "--tickets", "t.csv"),
    ],
    ids=lambda command: command[0],
)
def test_undo_restores_the_results_and_the_board_and_can_itself_be_undone(room, clock, command):
    room.play("s0")
    clock.advance(61)
    write("r.csv", "id,name,email,team,alias\ns1,Student 1,s1@example.edu,Red,Owls\ns9,New,,Red,\n")
    before = room.results(), room.board()
    room(*command)
    after = room.results(), room.board()
    assert after != before
    entry = room("undo").split()[-1]
    assert (room.results(), room.board()) == before
    room("undo", entry)
    assert (room.results(), room.board()) == after


def test_undoing_a_void_brings_back_the_first_run_even_after_another(room):
    first = room.play("s0")
    score = room.scores()["s0"]
    entry = room("void", "s0").split()[-1]
    second = room.play("s0", steps=2)
    room("undo", entry)
    assert (room.scores()["s0"], room.reset("s0", round="final").run_id) == (score, first.run_id)
    with pytest.raises(Refusal, match="earlier run"):
        room.step("s0", second, [0] * 3)


def test_undo_walks_back_and_refuses_an_entry_that_a_later_one_has_changed(room):
    first, second = (room("adjust", "s0", "--score", n, "--reason", "x").split()[-1] for n in (10, 20))
    assert f"Entry {second} (adjust) has changed" in room("undo", first, fails=True)
    for score in (10, None):
        room("undo")
        assert room.scores()["s0"] == score
    assert "undone it already" in room("undo", first, fails=True)


def test_a_running_server_obeys_the_undoing_of_a_drop_a_reissue_and_an_open(room):
    for command in (("drop", "s0"), ("reissue", "s0", "--tickets", "new.csv")):
        room(*command)
        assert "ticket" in room.refusal("s0")
        room("undo")
        assert room.reset("s0").alias
    room("undo", 2)
    assert "not open yet" in room.refusal("s0")


def test_a_reveal_asks_first_and_is_final_but_appeals_still_count(room, clock):
    room.play("s0")
    clock.advance(61)
    assert "--yes" in room("reveal", "out", fails=True)
    assert not Path("out").exists()
    room("reveal", "out", "--yes")
    assert "A reveal is final" in room("undo", fails=True)
    played = room.scores()["s0"]
    room("adjust", "s0", "--score", 55, "--reason", "appeal")
    assert (room.results()["s0"]["played_score"], room.scores()["s0"]) == (played, 55)
    assert room.board()["ranking"][0]["score"] == round(played, 1)
    entry = room("log", "--json")["entries"][-1]
    assert (entry["who"], entry["changes"][0]["old"], entry["changes"][0]["new"]) == (
        ["Student 0 (s0)"],
        "as played",
        "55",
    )


def test_undoing_a_restart_or_its_undo_never_mixes_tests_or_moves_a_score(room):
    room.play("s0")
    restart = room("restart").split()[-1]
    room("roster", write("r.csv", "id,name,team\ns0,Student 0,Red\ns1,Student 1,Red\n"))
    assert "Teams have changed" in room("undo", restart, fails=True)
    room("undo")
    undo = room("undo", restart).split()[-1]
    room.play("s1")
    assert "Runs have been opened since" in room("undo", undo, fails=True)


def test_a_later_entry_with_the_same_value_is_not_taken_back_with_an_earlier_one(room):
    first, _, third = (room("adjust", "s0", "--score", n, "--reason", "x").split()[-1] for n in (50, 70, 50))
    assert f"Entry {third} (adjust) has changed" in room("undo", first, fails=True)
    assert room.scores()["s0"] == 50


def test_after_a_change_is_made_again_undo_takes_back_that_one(room):
    first, _ = (room("adjust", who, "--score", 50, "--reason", "x").split()[-1] for who in ("s0", "s1"))
    room("undo", room("undo", first).split()[-1])
    room("undo")
    assert room.scores() == {"s0": None, "s1": 50, "s2": None}
    room("undo")
    assert room.scores()["s1"] is None


def test_other_rounds_teams_and_runs_do_not_hold_up_the_undoing_of_a_restart(room):
    room.play("s0")
    scores = room.scores()
    restart = room("restart").split()[-1]
    room("roster", write("r.csv", "id,name,team\ns0,Student 0,Red\ns1,Student 1,Red\n"), "--round", "practice")
    undo = room("undo", restart).split()[-1]
    assert room.scores() == scores
    room.play("s2", "practice", steps=1)
    room("undo", undo)
    assert room.scores()["s0"] is None


def test_a_round_without_a_table_can_be_restarted_and_brought_back(room):
    room.play("s0")
    scores = room.scores()
    room.configure(rounds={"practice": room.rounds()["practice"]})
    room("undo", room("restart").split()[-1])
    assert room.scores() == scores


def test_no_run_is_voided_once_another_round_has_revealed_its_world(room, clock):
    for round in ("final", "resit"):
        room.edit_round(round, world="grid-city")
        room.open(round=round).play("s0", round)
    undo = room("undo", room("void", "s0", "--round", "resit", "--yes").split()[-1]).split()[-1]
    clock.advance(61)
    room("reveal", "out", "--round", "final", "--yes")
    assert "no longer secret" in room("void", "s0", "--round", "resit", fails=True)
    assert "no longer secret" in room("undo", undo, fails=True)


@pytest.mark.parametrize("command", [("reveal", "out", "--yes"), ("erase", "s2", "--yes")])
def test_undo_after_something_final_takes_back_nothing_older(room, clock, command):
    appeal = room("adjust", "s0", "--score", 50, "--reason", "x").split()[-1]
    clock.advance(61)
    room(*command)
    assert "is final" in room("undo", fails=True)
    assert room.scores()["s0"] == 50
    room("undo", appeal)
    assert room.scores()["s0"] == 0


def test_undo_does_not_pass_over_a_change_that_it_cannot_take_back(room):
    room("adjust", "s0", "--score", 50, "--reason", "x")
    room("open", "--minutes", 5)
    room.edit_round("final", closes=room.rounds()["final"]["closes"].replace(year=2999))
    assert "have been edited" in room("undo", fails=True)
    assert room.scores()["s0"] == 50


def test_a_restart_names_the_adjustments_that_outlast_it(room):
    room.play("s0")
    room("adjust", "s0", "--score", 50, "--reason", "x")
    assert "keep their adjustments until you undo those: Student 0 (s0)." in room("restart")
