"""The whole contest from class list to debrief, with its board."""

import json
import os
import re
import urllib.request
from pathlib import Path

import psutil
import pytest

from env_server.contest.folder.contest import Contest
from env_server.contest.results.reference_agents import reference_key, reference_lines
from env_server.contest.state.state import State
from env_server.contest.store.scores import Score
from mdp_core.protocol.ticket import Ticket
from tests.support.classroom import Classroom, read_csv
from tests.support.helpers import DATA, eventually, python, write
from tests.support.pages import data_of

pytestmark = pytest.mark.slow

SIZE = {"world": "city:size=5", "lanes": 4, "episodes": 120}


def fetch(room, path=""):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://127.0.0.1:{room.board_port}/{path}", timeout=120
    ) as page:
        return page.read().decode()


def final(room):
    return json.loads(fetch(room, "board.json"))["rounds"][1]


def test_from_class_list_to_grades_and_debrief_over_tls():
    with Classroom(people=0, tls=True, practice=SIZE, final=SIZE) as room:
        room.configure(references=["random"])
        people = room.enrol(DATA / "rosters/moodle.csv")
        room.serve()
        assert Ticket.decode(people[0]["ticket"]).certificate

        def student(*options, ticket):
            command = ["-m", "agent_client", "play", "--json", *options]
            return json.loads(python(*command, env=os.environ | {"BLACKBOX_TICKET": ticket}).stdout)

        assert student("--agent", "random", ticket=people[0]["ticket"])["alias"] == people[0]["alias"]
        room.open()
        best = student("--round", "final", "--agent", "optimistic-adp", ticket=people[0]["ticket"])
        assert eventually(lambda: final(room)["ranking"])[0]["alias"] == people[0]["alias"]
        room("freeze")
        student(
            "--round",
            "final",
            "--agent",
            "random",
            "--ticket",
            write("ticket.txt", people[1]["ticket"], "utf-16"),
            ticket="",
        )
        room.bare("007003").reset(round="final")
        frozen = eventually(
            lambda: (found := final(room))["playing"] and found["playing"][0]["alias"] == people[2]["alias"] and found
        )
        assert (frozen["frozen"], len(frozen["ranking"])) == (True, 1)
        assert "2 finished, 1 playing" in room("status")

        room.close_round()
        results = room.results()
        assert results["007001"]["steps"] == best["steps"]
        room("grades", "grades.csv", "--points", 20, "--full-marks", results["007001"]["score"] / 2)
        assert [row["Contest final"] for row in read_csv("grades.csv")][::2] == ["20.00", "0.00"]

        room("reveal", "debriefs", "--yes")
        eventually(lambda: len(final(room)["ranking"]) == 3 and final(room)["references"])
        public = fetch(room, "board.json") + fetch(room) + fetch(room, "practice")
        private = [
            text
            for row in people
            for text in (row["id"], row["name"].split()[0], row["email"], Ticket.decode(row["ticket"]).secret)
        ]
        assert [
            text
            for text in (*private, "city", "size=", best["labels_id"])
            if text in re.sub(r"\d{10}\.\d+", "", public)
        ] == []

    debrief = data_of(Path("debriefs", read_csv("debriefs/index.csv")[0]["file"]))
    by_world = [world["score"] for world in debrief["worlds"]]
    assert sum(by_world) / 4 == pytest.approx(results["007001"]["score"], abs=0.06)
    assert sum(sum(world["visits"]) for world in debrief["worlds"]) == best["steps"]


def test_check_separates_agents_and_a_rehearsal_leaves_no_trace():
    room = Classroom(final=SIZE | {"lanes": 16})
    found = room("check", "--agent", "random", "--agent", "optimistic-adp", "--worlds", 32, "--latency", 100, "--json")
    assert [row["agent"] for row in found["agents"]] == ["optimistic-adp", "random"]
    assert (found["too_close"], found["longest_minutes"]) == ([], pytest.approx(120 * 25 * 0.1 / 60))
    before = sorted(room.folder.iterdir()), room.results()
    rehearsal = room("rehearse", "--entrants", 40, "--seconds", 1, "--latency", 0, "--json")
    assert rehearsal["errors"] == []
    assert rehearsal["messages"] >= 40
    assert (sorted(room.folder.iterdir()), room.results()) == before


def test_one_crashing_agent_in_check_costs_only_its_own_result_and_no_reference_line_changes():
    room = Classroom()
    room.configure(references=["random"])
    with Contest(room.folder) as contest:
        round_ = State(contest).round("final")
        contest.store.scores.keep_reference(reference_key(contest, round_), "random", line := Score(12.5, 1.0, []))
        write("bad.py", "class Bad:\n    raise ValueError('oops')\n")
        outcome = room.attempt(
            "check", "--agent", "bad.py:Bad", "--agent", "random", "--worlds", 2, "--no-sandbox", "--json"
        )
        assert reference_lines(contest, round_) == {"random": line}
    found = json.loads(outcome.stdout)
    assert ([row["agent"] for row in found["agents"]], outcome.exit_code) == (["random"], 1)
    assert "oops" in found["failed"]["bad.py:Bad"]


def test_a_killed_board_comes_back():
    with Classroom().serve() as room:
        fetch(room)
        server = psutil.Process(room.server.process.pid)
        (board,) = [
            child
            for child in server.children(recursive=True)
            if any(
                connection.laddr and connection.laddr.port == room.board_port for connection in child.net_connections()
            )
        ]
        board.kill()
        eventually(lambda: not board.is_running())
        assert final(room)["entrants"] == 3
