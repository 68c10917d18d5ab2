"""Terms in which several features meet, and which the few random terms of a short run could miss."""

import pytest

from tests.env_server.contest.stateful.judged_course import JudgedCourse
from tests.env_server.contest.stateful.live_course import LiveCourse
from tests.env_server.contest.stateful.model import FAMILY


def a_frozen_round_goes_on_and_is_revealed(course):
    yield course.freeze("exam", unfreeze=False, then="finish")
    yield course.void("cy", "exam", then="play")
    yield course.wait(30)
    yield course.undo_the_latest()
    yield course.adjust("ada", "exam", 0, then="redo")
    yield course.reveal("exam", minutes_later=0)
    yield course.restore(back=0, crash_at=1)
    yield course.open("exam", 30.25, then="play")


def a_world_is_practised_on_after_the_backup(course):
    yield course.edit_or_add_a_round("practice", "world", "b.csv", then_play=True)
    yield course.restore(back=0, crash_at=0)
    yield course.edit_or_add_a_round("resit", "world", "b.csv", then_play=True)


def a_team_has_two_extensions_and_a_late_joiner(course):
    yield course.extend_by_minutes("ada", "exam", 20.05, then="")
    yield course.extend_until("bob", "exam", 200.25, then="")
    yield course.crash_in_the_next_command(at=2)
    yield course.roster({"di": None}, "", then="")
    yield course.roster({"di": "Owls"}, "", then="")
    yield course.wait(100)
    yield course.wait(200)
    yield course.open("exam", 30.25, then="undo")
    yield course.edit_or_add_a_round("exam", "lanes", "", then_play=True)
    yield course.restore(back=0, crash_at=0)


def a_sealed_round_is_edited_cut_off_and_revealed(course):
    yield course.edit_or_add_a_round("resit", "world", FAMILY, then_play=False)
    yield course.play_a_part("cy", "resit", steps=3, mistakes=0, old_ticket=False)
    yield course.edit_or_add_a_round("resit", "lanes", "", then_play=True)
    yield course.backup()
    yield course.reveal("resit", minutes_later=40)
    yield course.restore(back=0, crash_at=0)
    yield course.extend_by_minutes("cy", "resit", 20.05, then="play")


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        a_frozen_round_goes_on_and_is_revealed,
        a_world_is_practised_on_after_the_backup,
        a_team_has_two_extensions_and_a_late_joiner,
        a_sealed_round_is_edited_cut_off_and_revealed,
    ],
)
def test_the_contest_agrees_with_its_model(clock, monkeypatch, steps):
    course = LiveCourse(clock, monkeypatch)
    with course.room:
        course.begin(exam="a.csv", team="Owls", begun=["exam"])
        for _ in steps(course):
            course.grades_and_boards_are_the_models()


@pytest.mark.slow
@pytest.mark.usefixtures("stand_in")
def test_work_that_a_restore_takes_from_a_revealed_round_keeps_its_grade(clock, monkeypatch):
    course = JudgedCourse(clock, monkeypatch)
    with course.room:
        course.begin(team=None)
        course.wait(30)
        course.judge({"ada": "estimate_model"}, then="")
        course.reveal("exam", minutes_later=1)
        course.restore(back=0, crash_at=0)
        assert course.checked.check_all_grades() == {"exam": {"ada": 4, "bob": None, "cy": None}}
