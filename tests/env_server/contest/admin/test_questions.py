"""Changes that are easily mistaken, and that therefore ask or name whom they affect."""

import pytest

from tests.support.classroom import SMALL, LocalClassroom


@pytest.fixture
def fixed_room(clock):
    with LocalClassroom(final=SMALL | {"world": "city:size=5,seed=3"}) as room:
        room.open().serve().play("s0")
        yield room


@pytest.mark.parametrize("command", [("void", "s0"), ("restart",)])
def test_nobody_is_sent_back_into_a_fixed_world_unasked(fixed_room, command):
    question = fixed_room(*command, fails=True)
    assert ("fixed world" in question, "Student 0" in question, fixed_room.scores()["s0"] > 0) == (True, True, True)
    fixed_room(*command, "--yes")
    assert fixed_room.scores()["s0"] is None


def test_a_restart_into_another_world_needs_no_question_and_names_the_players(fixed_room):
    fixed_room.edit_round("final", world="city:size=5")
    assert "those of Student 0 (s0)." in fixed_room("restart")


def test_a_score_above_the_perfect_one_needs_confirming(room):
    assert "more than a perfect score" in room("adjust", "s0", "--score", 850, "--reason", "typo", fails=True)
    assert room.scores()["s0"] is None
    room("adjust", "s0", "--score", 105, "--reason", "bonus", "--yes")
    assert room.scores()["s0"] == 105


def test_a_zero_after_a_void_says_so(room, clock):
    room.play("s0")
    room("void", "s0")
    clock.advance(61)
    explanations = room("grades", "grades.csv", "--json")["explanations"]
    assert [ids for text, ids in explanations.items() if "set aside" in text] == [["s0"]]
