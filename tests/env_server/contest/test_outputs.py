"""No command destroys a file that is not its own earlier output."""

from pathlib import Path

import pytest

from tests.support.course import Course
from tests.support.helpers import env_server, write

TEN = "estimate_model"


@pytest.fixture
def course(clock, stand_in):
    course = Course()
    course.judge({"ada": TEN})
    return course


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "course" not in path.parts}


@pytest.mark.parametrize(
    "command",
    [
        ("grades", "course.csv"),
        ("grades", "mine/index.csv"),
        ("reissue", "ada", "--tickets", "course.csv"),
        ("roster", "course.csv", "--tickets", "course.csv"),
        ("judge", "--feedback", "mine"),
        ("judge", "--feedback", "notes"),
        ("collect", "mine"),
        ("reveal", "mine", "--yes"),
        ("autograder", "download-0.zip"),
        ("backup", "mine"),
    ],
)
def test_a_users_file_is_left_as_it_is(course, command):
    for name in ("mine/index.csv", "notes/homework-ada-1.html"):
        Path(name).parent.mkdir()
        write(name, "id,name,email,score,file\nmy own notes\n")
    before = files()
    log = course("log")
    assert "exists" in course(*command, fails=True)
    assert (files(), course("log")) == (before, log)


def test_grades_replaces_its_own_file_and_keeps_one_that_was_edited(course):
    course("grades", "grades.csv", "--title", "Another title")
    course("grades", "grades.csv")
    assert not list(Path().glob("*.old-*"))
    edited = Path("grades.csv").read_bytes().replace(b"10.00", b"8.00")
    Path("grades.csv").write_bytes(edited)
    assert "kept as grades.old-1.csv" in course.attempt("grades", "grades.csv").stderr
    assert (Path("grades.old-1.csv").read_bytes(), b"10.00" in Path("grades.csv").read_bytes()) == (edited, True)


def test_a_folder_of_pages_belongs_to_one_round_of_one_contest(course):
    course.pages()
    course.configure(rounds=course.rounds() | {"second": course.rounds()["homework"]})
    other = Course(folder="elsewhere/course")
    download = course.download({"bo": TEN})
    before = files()
    assert "index.csv exists" in course("judge", download, "--round", "second", "--feedback", "feedback", fails=True)
    assert "index.csv exists" in other("judge", download, "--feedback", "feedback", fails=True)
    assert "index.csv exists" in course("reveal", "feedback", "--round", "homework", "--yes", fails=True)
    assert files() == before


def test_pages_can_be_written_again_after_a_restore(course):
    course("backup", "copy")
    course.pages()
    env_server("contest", "restore", "copy", course.folder)
    course.judge({"bo": TEN})
    assert list(course.pages()) == ["ada", "bo"]


@pytest.mark.parametrize(
    "command",
    [
        ("grades", "course/handout/grades.csv"),
        ("reissue", "ada", "--tickets", "course/handout/tickets.csv"),
        ("judge", "--feedback", "course/handout"),
        ("collect", "course/handout/code"),
        ("reveal", "course/handout/debriefs", "--yes"),
        ("autograder", "course/handout/autograder.zip"),
    ],
)
def test_nothing_private_is_written_into_the_handout(course, command):
    assert "is for students" in course(*command, fails=True)
    assert sorted(path.name for path in Path("course/handout").iterdir()) == ["README.md", "my_agent.py"]


def test_another_rounds_grade_file_is_kept(course):
    course.configure(rounds=course.rounds() | {"second": course.rounds()["homework"]})
    course("grades", "grades.csv", "--round", "homework")
    first = Path("grades.csv").read_bytes()
    course("grades", "grades.csv", "--round", "second")
    assert Path("grades.old-1.csv").read_bytes() == first
