from datetime import UTC, datetime

import pytest

from env_server.submissions import read_download
from mdp_core.errors import UserError
from tests.support.archives import Link, write_folder, write_zip, zipped

ADA = b"class MyAgent: 'ada'\n"
BO = b"class MyAgent: 'bo'\n"
METADATA = b"""---
submission_11:
  :submitters:
  - :name: Ada King
    :sid: 007
    :email: ada@example.edu
  - :name: Cy
    :sid:
    :email: cy@example.edu
  :created_at: 2026-03-01 06:05:00.123456000 -08:00
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 1.0
submission_12:
  :submitters:
  - :name: Bo
    :sid: '8'
  :created_at: 2026-03-01 14:05:00.000000000 Z
"""
DOWNLOADS = {
    "Canvas": {
        "kingada_101_9001_2024_1_my_agent-2.py": ADA,
        "lībo_LATE_102_9002_hw.zip": zipped({"hw/my_agent.py": BO}),
    },
    "Moodle": {
        "Ada King_101_assignsubmission_file/my_agent.py": ADA,
        "Ada King_101_assignsubmission_onlinetext/onlinetext.html": b"hello",
        "Bo Lī_102_assignsubmission_file_/src/my_agent.py": BO,
    },
    "Blackboard": {
        "HW_3_a_king_attempt_2026-02-27-09-00-00_my_agent.py": b"old",
        "HW_3_a_king_attempt_2026-03-01-14-05-00_my_agent.py": ADA,
        "HW_3_a_king_attempt_2026-03-01-14-05-00.txt": b"Name: Ada (Augusta) King (a_king)\r\nAssignment: HW_3\r\n",
        "HW_3_a_li_attempt_2026-03-01-15-00-00_my_agent.py": BO,
    },
    "Brightspace": {
        "101-77 - Ada King - Feb 27, 2026 1205 AM/my_agent.py": b"old",
        "101-77 - Ada King - Mar 1, 2026 205 PM/my_agent.py": ADA,
        "101-77 - Ada King - Mar 2, 2026 900 AM/report.pdf": b"",
        "102-77 - Bo Li-Wu - 1 March 2026 2130 - my_agent.py": BO,
        "index.html": b"",
    },
    "Gradescope": {
        "assignment_5_export/submission_metadata.yml": METADATA,
        "assignment_5_export/submission_11/my_agent.py": ADA,
        "assignment_5_export/submission_12/my_agent.py": BO,
    },
    "folders": {"ada/my_agent.py": ADA, "bo/hw/my_agent.py": BO},
}
WHO = {
    "Canvas": [{"canvas_id": "101"}, {"canvas_id": "102"}],
    "Moodle": [{"moodle_participant": "101", "name": "Ada King"}, {"moodle_participant": "102", "name": "Bo Lī"}],
    "Blackboard": [{"username": "a_king", "name": "Ada (Augusta) King"}, {"username": "a_li"}],
    "Brightspace": [{"brightspace_id": "101", "name": "Ada King"}, {"brightspace_id": "102", "name": "Bo Li-Wu"}],
    "Gradescope": [
        {"student_id": "007", "email": "ada@example.edu", "name": "Ada King"},
        {"email": "cy@example.edu", "name": "Cy"},
        {"student_id": "8", "name": "Bo"},
    ],
    "folders": [{"id": "ada"}, {"id": "bo"}],
}


@pytest.fixture
def read(tmp_path):
    return lambda files: read_download(write_zip(tmp_path / "download.zip", files))


def write_rezipped(path, files):
    wrapped = {f"submissions/{name}": content for name, content in files.items()}
    return write_zip(path, wrapped | {"__MACOSX/._submissions": b""})


@pytest.mark.parametrize("write", [write_zip, write_folder, write_rezipped])
@pytest.mark.parametrize("system", DOWNLOADS)
def test_each_system_gives_people_and_their_code(tmp_path, system, write):
    download = read_download(write(tmp_path / "download", DOWNLOADS[system]))
    assert download.system == system
    assert download.unowned == ()
    assert [dict(person) for each in download.submissions for person in each.submitters] == WHO[system]
    assert [each.program.files for each in download.submissions] == [{"my_agent.py": ADA}, {"my_agent.py": BO}]


def test_lateness_and_times(read):
    assert [each.late for each in read(DOWNLOADS["Canvas"]).submissions] == [False, True]
    for system in ("Blackboard", "Brightspace"):
        assert read(DOWNLOADS[system]).submissions[0].submitted_at == datetime(2026, 3, 1, 14, 5)
    assert read(DOWNLOADS["Brightspace"]).submissions[1].submitted_at == datetime(2026, 3, 1, 21, 30)
    for each in read(DOWNLOADS["Gradescope"]).submissions:
        assert each.submitted_at.replace(microsecond=0) == datetime(2026, 3, 1, 14, 5, tzinfo=UTC)


def test_gradescope_metadata_may_refer_to_what_it_has_said_before(read):
    earlier = b"  :history:\n  - :submitters: &1\n    - :name: Di\nsubmission_13:\n  :submitters: *1\n"
    files = {"submission_metadata.yml": METADATA + earlier, "submission_13/my_agent.py": ADA}
    assert read(files).submissions[-1].submitters == ((("name", "Di"),),)


def test_canvas_resubmissions_get_their_names_back(read):
    files = {"a_1_9_my_agent.py": BO, "a_1_10_my_agent-1.py": ADA, "a_1_11_helper-2.py": b"h", "a_1_12_d-1.txt": b"d"}
    program = read(files).submissions[0].program
    assert program.files == {"my_agent.py": ADA, "helper.py": b"h", "d-1.txt": b"d", "d.txt": b"d"}
    assert "replaces" in program.notes[0]


@pytest.mark.parametrize(("title", "receipt"), [("HW3", b""), ("HW_3", b"Name: Ada (a_king)\rAssignment: HW_3\r")])
def test_a_lone_blackboard_submission_keeps_its_whole_username(read, title, receipt):
    source = f"{title}_a_king_attempt_2026-03-01-14-05-00"
    (submission,) = read({f"{source}.txt": receipt, f"{source}_my_agent.py": ADA}).submissions
    assert dict(submission.submitters[0])["username"] == "a_king"


def test_other_forms_of_names(read):
    (anonymous,) = read({"LATE_anon_aB3x9_55_my_agent.py": ADA}).submissions
    assert (anonymous.submitters, anonymous.late) == (((("canvas_anonymous_id", "aB3x9"),),), True)
    (flat,) = read({"Ada_7_assignsubmission_file_my_agent.py": ADA}).submissions
    assert flat.program.files == {"my_agent.py": ADA}
    (alone,) = read({"ada/my_agent.py": ADA}).submissions
    assert alone.source == "ada"


def test_a_problem_is_one_persons_and_strays_are_listed(read):
    others = {"cy_103_1_hw.zip": b"damaged", "di_104_text.html": b"", "grades.csv": b"", "notes/a.txt": b""}
    download = read(DOWNLOADS["Canvas"] | others)
    problems = {each.source: each.problem for each in download.submissions if each.program is None}
    assert problems.keys() == {"cy_103", "di_104"}
    assert "damaged" in problems["cy_103"]
    assert len(download.submissions) == 4
    assert download.unowned == ("grades.csv", "notes/")


@pytest.mark.parametrize(
    ("later", "message"),
    [("1-7 - A - Mar 2, 2026 900 AM/helper.py", "earlier"), ("1-7 - A - 2 mars 2026 0900/my_agent.py", "unclear")],
)
def test_attempts_are_never_guessed_between(read, later, message):
    (submission,) = read({"1-7 - A - Mar 1, 2026 900 AM/my_agent.py": ADA, later: b"x = 1"}).submissions
    assert message in submission.problem


def test_a_link_to_another_students_file_is_refused(tmp_path):
    folder = write_folder(tmp_path / "all", {"ada/my_agent.py": ADA, "bo/my_agent.py": Link("../ada/my_agent.py")})
    ada, bo = read_download(folder).submissions
    assert ada.program
    assert "link that leaves" in bo.problem


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"my_agent.py": ADA}, "no submissions"),
        ({}, "no submissions"),
        (DOWNLOADS["Canvas"] | {"../x": b""}, "leaves its folder"),
        ({"submission_metadata.yml": b"- [", "submission_1/a.py": b""}, "not as Gradescope writes"),
        ({"submission_metadata.yml": b"a:\n" + b"- " * 100_000, "submission_1/a.py": b""}, "not as Gradescope writes"),
        ({"assignment_1_export/submission_1/a.py": b"", "assignment_1_export/submission_2/a.py": b""}, "is missing"),
    ],
)
def test_a_download_that_cannot_be_used_is_refused(read, files, message):
    with pytest.raises(UserError, match=message):
        read(files)
