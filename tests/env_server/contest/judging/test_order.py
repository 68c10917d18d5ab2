"""Downloads that have no times of their own, given in the wrong order."""

import os
import zipfile
from pathlib import Path

import pytest

from tests.support.archives import write_folder
from tests.support.course import downloaded_now, listed

TEN = "estimate_model"
FIVE = "direct_utility"


def moodle_zip(text, day):
    with zipfile.ZipFile(f"day-{day}.zip", "w") as archive:
        name = "Ada King_1_assignsubmission_file/my_agent.py"
        archive.writestr(zipfile.ZipInfo(name, (2027, 3, day, 12, 0, 0)), text)
    return archive.filename


def folder(text, day):
    path = write_folder(Path(f"day-{day}"), {"ada/my_agent.py": text.encode()})
    os.utime(path / "ada/my_agent.py", (1.8e9 + day * 86400,) * 2)
    return path


@pytest.mark.parametrize("download", [moodle_zip, folder])
def test_older_files_do_not_replace_newer_work_unless_assigned(course, download):
    course("judge", download(TEN, day=9))
    ((source, ids),) = listed(course("judge", download(FIVE, day=2), "--json"), "older").items()
    assert (ids, course.scores()["ada"]) == (["ada"], 10)
    assert course("judge", download(FIVE, day=2), "--assign", source, "ada", "--json")["maybe_older"] == []
    assert course.scores()["ada"] == 5


def test_a_lower_score_of_unknown_order_is_named_until_the_grades_are_written(course):
    course.judge({"ada": TEN + FIVE, "bo": FIVE})
    course.judge({"ada": FIVE, "bo": TEN})
    report = course.judge({"ada": TEN})
    assert [(item["ids"], item["detail"]) for item in report["maybe_older"]] == [(["ada"], "15 -> 10")]
    assert [ids for text, ids in course.explanations().items() if text.startswith("Lower")] == [["ada"]]


def test_a_student_who_goes_back_to_an_earlier_version_gets_its_grade(course):
    for day, text in enumerate([TEN, "broken", TEN], 1):
        course("judge", moodle_zip(text, day))
    assert course.scores()["ada"] == 10


@pytest.mark.parametrize("is_copied", [False, True])
def test_an_old_download_makes_no_zeros_and_does_not_allow_the_reveal(course, clock, is_copied):
    course.set_deadline(clock.time + 60)
    old = course.download({"ada": FIVE})
    course("judge", old)
    if is_copied:  # its time then says nothing, but it holds work that has been replaced
        course.judge({"ada": TEN})
    clock.advance(5)
    assert course("judge", downloaded_now(old) if is_copied else old, "--json")["outdated"]
    assert course.scores()["bo"] is None
    assert "Download the submissions again" in course("reveal", "debriefs", "--yes", fails=True)
    assert not course("judge", old, "--up-to-date", "--json")["outdated"]
    assert course.scores()["bo"] == 0


def explained(course, words):
    return [who for text, ids in course.explanations().items() if words in text for who in ids]


def test_grades_names_whoever_handed_in_after_the_reveal(course):
    course.judge({"ada": TEN})
    course("reveal", "debriefs", "--yes")
    course.judge({"ada": TEN, "bo": TEN})
    assert explained(course, "after the reveal") == ["bo"]


def test_work_that_appears_after_the_deadlines_download_or_a_full_page_is_named(course, clock):
    course.set_deadline(clock.time - 60)
    course.judge({"ada": TEN, "bo": "wrong"}, "--feedback", "feedback")
    report = course.judge({"ada": TEN, "bo": TEN, "cy": "wrong too"})
    assert (list(listed(report, "probably_late")), list(listed(report, "after_feedback"))) == (["bo", "cy"], ["bo"])
    assert (explained(course, "Probably late"), explained(course, "graded inputs")) == (["bo", "cy"], ["bo"])
    assert explained(course, "Zero") == ["cy"]
    assert "has been written for Bo Li" in course("extend", "bo", "--minutes", 60)
    assert explained(course, "Probably late") == ["cy"]


def test_a_first_submission_that_replaces_a_zero_is_a_change(course, clock):
    course.set_deadline(clock.time - 60)
    course.judge({"ada": TEN})
    assert [item["detail"] for item in course.judge({"ada": TEN, "bo": FIVE})["changed"]] == ["0 -> 5"]


def test_another_assignments_moodle_download_is_not_judged_unasked(course):
    name = "Ada King_{}_assignsubmission_file/my_agent.py".format
    course.judge({name(1): TEN})
    other = course.download({name(71): FIVE})
    assert ("another assignment" in course("judge", other, fails=True), course.scores()["ada"]) == (True, 10)
    course("judge", other, "--yes")
    assert course.scores()["ada"] == 5


def test_a_zero_after_a_void_says_so(course, clock):
    course.set_deadline(clock.time - 60)
    course.judge({"ada": TEN, "bo": TEN})
    course("void", "ada")
    assert explained(course, "set aside") == ["ada"]
