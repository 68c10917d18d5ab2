"""From a course system's class list to tickets, and back as grades."""

import csv
import io
import stat
import sys
from pathlib import Path

import openpyxl
import pytest

from mdp_core.formats.files import to_text
from mdp_core.protocol.ticket import Ticket
from tests.support.classroom import LocalClassroom, read_csv
from tests.support.helpers import DATA, env_server, write

SYSTEMS = ("blackboard.xls", "brightspace.csv", "canvas-semicolons.csv", "canvas.csv", "gradescope.csv", "moodle.csv")
ROSTERS = [DATA / "rosters" / name for name in (*SYSTEMS, "typed-in-excel.csv")]
NAMES = ["Zoë Exämple", "Test Two O’Sample", "José Placeholder, Jr."]
each_roster = pytest.mark.parametrize("path", ROSTERS, ids=lambda path: path.name)


def cells(path):
    text = to_text(path, path.read_bytes())
    return list(
        csv.reader(
            io.StringIO(text),
            delimiter=max(",;\t", key=text.splitlines()[2].count) if "canvas-" not in path.name else ";",
        )
    )


@each_roster
def test_importing_again_in_any_layout_or_as_a_workbook_enrols_nobody_twice(path):
    room, book = LocalClassroom(people=0), openpyxl.Workbook()
    assert [row["name"] for row in room.enrol(path)] == NAMES
    for row in cells(path):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])  # which drops leading zeros
    book.save("saved.xlsx")
    assert [room.enrol(other) for other in [*ROSTERS, "saved.xlsx"]] == [[]] * (len(ROSTERS) + 1)
    assert list(room.results()) == ["007001", "007002", "007003"]


def test_grades_refuse_what_the_system_could_not_match_or_would_ignore():
    room = LocalClassroom()
    assert "needs the Username" in room("grades", "g.csv", "--system", "blackboard", fails=True)
    assert "silently ignore" in room("grades", "g.csv", "--system", "canvas", "--title", "Final Score", fails=True)
    assert "left as it is" in room("grades", room.folder / "tickets-0.csv", fails=True)
    room("grades", "g.csv")
    assert [row["Contest final"] for row in read_csv("g.csv")] == [""] * 3  # they can still play


def test_formulas_stay_text_in_spreadsheets():
    room = LocalClassroom(people=0)
    (row,) = room.enrol(write("r.csv", "id,name,alias\n@1,=1+1,-2+3\n"))
    room("grades", "g.csv", "--title", "+x")
    assert [row["id"], row["name"], row["alias"]] == ["'@1", "'=1+1", "'-2+3"]
    assert read_csv("g.csv") == [{"id": "'@1", "name": "'=1+1", "email": "", "'+x": ""}]


def test_the_ticket_file_is_never_overwritten_and_a_failure_enrols_nobody():
    room, roster = LocalClassroom(people=0), DATA / "rosters/moodle.csv"
    assert "already exists" in room("roster", roster, "--tickets", write("taken.csv", "precious"), fails=True)
    assert Path("taken.csv").read_text() == "precious"
    assert "line 3" in room("roster", write("r.csv", "id,name\n1,Ann\n1,Bob\n"), "--tickets", "t.csv", fails=True)
    assert (room.results(), Path("t.csv").exists()) == ({}, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n1.23457E+11,Ann", "line 2: a spreadsheet has turned"),
        ("id,name\n,Ann", "line 2: this row has no id"),
        ("id,name\n1,Ann\nTotal,", "line 3: 'Total' has no name"),
        ("name\nAnn", "found no header"),
        ("id,name,email\n1,Ann,a@x.edu\n2,Bob,a@x.edu", "line 3: Bob (2) shares"),
        ("id,name,alias\n1,Ann,Owl\n2,Bob,Owl", "already taken"),
    ],
)
def test_a_doubtful_roster_is_refused(text, message):
    assert message in LocalClassroom(people=0)("roster", write("r.csv", text), "--tickets", "t.csv", fails=True)


def test_namesakes_stay_apart_and_late_joiners_change_no_ticket():
    room = LocalClassroom(people=0)
    assert len(room.enrol(write("r.csv", "id,name,email\n1,Li Wei,li@a.edu\n2,Li Wei,li@b.edu\n"))) == 2
    first = dict(room.tickets)
    assert [row["id"] for row in room.enrol(write("r.csv", "id,name\n2,Li Wei\n3,Ann\n"))] == ["3"]
    with room.serve():
        assert room.reset("2").alias
    assert first.items() <= room.tickets.items()


@pytest.mark.parametrize(
    "teams",
    [
        "Email,Team\nzexample@example.edu,Red",
        'Student ID,Name,Team name\n7001,"Exämple, Zoë",Red',
        'Student,ID,Team\n"Exämple, Zoë",9100,Red',
        "Student ID,Username,Team\n007001,ZExample,Red",
    ],
)
def test_a_typed_list_of_teams_finds_the_people_of_a_canvas_list(teams):
    room = LocalClassroom(people=0)
    room.enrol(DATA / "rosters/canvas.csv")
    assert "0 new, which makes 3, with 1 team" in room("roster", write("teams.csv", teams), "--tickets", "t.csv")
    assert list(room.results()) == ["007001", "007002", "007003"]
    assert "canvas layout" in room("grades", "g.csv")


def test_namesakes_with_no_ids_stay_apart_and_a_bare_login_cannot_choose_between_them():
    room = LocalClassroom(people=0)
    assert len(room.enrol(write("r.csv", "name,email\nWei Li,wli@cs.u.edu\nWei Li,wli@math.u.edu\n"))) == 2
    assert "shares" in room("roster", write("r.csv", "username,team\nwli,Red\n"), "--tickets", "t.csv", fails=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Unix permissions")
def test_secrets_are_readable_by_their_owner_alone():
    room = LocalClassroom()
    room("backup", "copy")
    files = [
        path
        for folder in (room.folder, Path("copy"))
        for path in (folder, *folder.iterdir())
        if path.name != "list.csv"
    ]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in files} == {0}


def test_off_loopback_tickets_ask_for_tls_with_the_contests_certificate():
    env_server("contest", "init", "far", "--preset", "assignment", "--address", "contest.example.edu:50051")
    env_server(
        "contest", "roster", "far", DATA / "rosters/canvas.csv", "--tickets", "t.csv", "--email-domain", "example.edu"
    )
    row = read_csv("t.csv")[0]
    mangled = "> " + "\r\n> ".join(row["ticket"][at : at + 70] for at in range(0, len(row["ticket"]), 70))
    ticket = Ticket.decode(mangled)
    assert (ticket.address, ticket.tls, row["email"]) == ("contest.example.edu:50051", True, "zexample@example.edu")
    assert ticket.certificate.split() == Path("far/tls.crt").read_text().split()
    assert "not empty" in env_server("contest", "init", "far", fails=True)


def test_a_time_without_a_zone_is_refused():
    room = LocalClassroom()
    with open(room.folder / "contest.toml", "a") as file:
        file.write("opens = 2027-03-01T09:00:00\n")
    assert "rounds.final.opens: give a date, a time and a time zone" in room("results", fails=True)


def test_a_second_list_names_whoever_it_lacks_and_leaves_the_dropped_dropped():
    room = LocalClassroom()
    room("drop", "s2")
    said = room("roster", write("r.csv", "id,name\ns0,Student 0\ns2,Student 2\n"))
    assert "Student 1 (s1): env-server contest drop" in said
    assert "still dropped until you undo that: Student 2 (s2)" in said
    assert list(room.results()) == ["s0", "s1"]
    assert "Give --tickets" in room("roster", write("r.csv", "id,name\ns9,New\n"), fails=True)
