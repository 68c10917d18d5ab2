"""What a student who can hand in again learns of the secret worlds."""

import numpy as np
import pytest

from env_server.contest.board.snapshot import take_snapshot
from env_server.contest.folder.contest import Contest
from env_server.contest.judging import batch
from env_server.contest.judging.job import Judgement
from env_server.contest.store.scores import Score
from env_server.homework.results import Actions, ContestRun, PartResult, Result, Usage
from tests.support.classroom import read_csv
from tests.support.course import Course


def signalling(settings, program, confinement):
    """The program's text is its score, and tells the episode at which it stops."""
    score = float(program.files["my_agent.py"])
    usage = Usage(cpu_seconds=0, peak_memory_mb=0)
    run = ContestRun(score=score, margin=None, finished=False, actions=Actions.pack(np.zeros((1, 2), int)))
    parts = {"contest": PartResult.lost(30, f"It stopped after {score:.0f} episodes. It scored", usage=usage)}
    return Judgement(Result(parts=parts, contest=run), Score(score, None, [score]))


@pytest.fixture
def course(clock, stand_in, monkeypatch):
    monkeypatch.setattr(batch, "judge_program", signalling)
    return Course(parts={"contest": 30})


def seen(course):
    """By Ada, and by everyone."""
    page = course.pages()["ada"]
    with Contest(course.folder) as contest:
        ranking = take_snapshot(contest)["rounds"][0]["ranking"]
    return page, read_csv("feedback/index.csv")[0]["score"], [row["score"] for row in ranking]


def test_before_the_deadline_nothing_that_is_shown_depends_on_the_secret_worlds(course, clock):
    course.set_deadline(clock.time + 60)
    course("extend", "bo", "--minutes", 60)
    course.judge({"ada": "31.4"})
    first = seen(course)
    course.judge({"ada": "62.8"})
    assert (seen(course), first[1:]) == (first, ("", []))
    clock.advance(5)
    page, _, board = seen(course)
    assert ("scored 62.8" in page, board) == (True, [])
    clock.advance(60)
    assert seen(course)[2] == [62.8]


def test_without_a_deadline_only_the_first_program_is_told_its_score(course, clock):
    course.judge({"ada": "31.4"})
    for _ in range(2):
        page, _, board = seen(course)
        assert ("scored 31.4" in page, board) == (True, [31.4])
    course.judge({"ada": "62.8"})
    page, score, board = seen(course)
    assert ("scored" in page, score, board) == (False, "", [])
    assert "Set `closes`" in course("judge", "--feedback", "feedback")
    course.set_deadline(clock.time)
    page, _, board = seen(course)
    assert ("scored 62.8" in page, board) == (True, [62.8])
