"""Downloads that have no times of their own, given in the wrong order."""

import os
import zipfile
from pathlib import Path

import pytest

from tests.support.archives import write_folder
from tests.support.course import listed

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
