"""The homework's folder, and live rounds beside it."""

from datetime import datetime
from pathlib import Path

from env_server.contest.folder.settings import Rules, read_settings
from env_server.homework.settings import HomeworkSettings
from mdp_core.protocol.ticket import Ticket
from tests.support.classroom import SMALL, LocalClassroom, read_csv
from tests.support.helpers import ROOT, env_server, write


def test_the_preset_has_the_default_rules_and_a_handout_without_secrets():
    env_server("contest", "init", "hw", "--preset", "homework")
    assert read_settings(Path("hw")).rules("homework").homework == HomeworkSettings()
    files = {path.name: path.read_text("utf-8") for path in Path("hw/handout").iterdir()}
    assert sorted(files) == ["README.md", "my_agent.py"]
    assert Path("hw/worlds.key").read_text() not in "".join(files.values())


def test_the_handout_can_carry_every_rule_about_worlds():
    assert Rules.model_fields.keys() - HomeworkSettings.model_fields.keys() == {"practice", "judging"}


def test_open_sets_the_presets_deadline_in_the_rounds_own_table():
    env_server("contest", "init", "hw", "--preset", "homework")
    env_server("contest", "open", "hw", "--minutes", 5)
    assert read_settings(Path("hw")).rounds["homework"].closes is not None


def test_a_stale_handout_is_reported_and_the_instructors_edits_are_kept(course):
    readme = course.folder / "handout/README.md"
    readme.write_text("Our own words")
    assert course.attempt("status").stderr == ""
    course.edit_rules(memory_mb=777)
    assert "is stale" in course.attempt("status").stderr
    kept = course("handout").split("is kept as ")[1].strip().removesuffix(".")
    assert course.attempt("status").stderr == ""
    assert ("777 MB" in readme.read_text("utf-8"), Path(kept, "README.md").read_text()) == (True, "Our own words")


def test_a_secret_world_is_never_the_practice_world(course):
    world = str(ROOT / "examples/harbour.toml")
    course.edit_round("homework", world=world)
    course.edit_rules(practice_world=world)
    assert "is its secret world" in course("handout", fails=True)


def test_tickets_are_issued_later_for_a_live_round_at_a_new_address(course):
    course.judge({"ada": "estimate_model"})
    course.edit_round("game", **SMALL)
    course.configure(address="lab.example.edu:50051")
    assert "have no ticket yet" in course("roster", "course.csv", fails=True)
    assert "3 new tickets" in course("roster", "course.csv", "--tickets", "tickets.csv")
    tickets = [Ticket.decode(row["ticket"]) for row in read_csv("tickets.csv")]
    assert [(ticket.address, ticket.tls) for ticket in tickets] == [("lab.example.edu:50051", True)] * 3
    assert course.scores()["ada"] == 10
    course.configure(address="other.example.edu:50051")
    late = write("late.csv", "id,name\ndi,Di Marsh\n")
    assert "Put the address back" in course("roster", late, "--tickets", "more.csv", fails=True)


def test_a_judged_round_is_not_played_over_the_wire_and_a_live_one_is_not_judged(clock):
    with LocalClassroom() as room:
        room.edit_round("homework", judging={})
        room.open().serve()
        assert "is judged from the code" in room.refusal("s0", "homework")
        assert room.play("s0").run_id
        assert "is played live" in room("judge", ".", "--round", "final", fails=True)
        assert "Which round?" in room("judge", ".", fails=True)
        assert "is judged" in room("rehearse", "--round", "homework", fails=True)


def test_the_notice_of_an_edit_suggests_only_a_command_that_can_apply_it(course):
    course("autograder", "autograder.zip")
    course.edit_rules(function_seconds=99)
    assert "contest autograder" in course.attempt("status").stderr.partition("apply it to everyone with")[2]
    course.judge({"ada": "estimate_model"})
    assert "contest judge" in course.attempt("status").stderr.partition("apply it to everyone with")[2]
    course.edit_round("homework", world="nowhere")
    notice = course.attempt("status").stderr
    assert ("There is no world 'nowhere'" in notice, "--new-rules" in notice) == (True, False)


def test_the_handout_gives_the_deadline_and_is_stale_when_that_moves(course):
    course.set_deadline(datetime.fromisoformat("2031-03-15T23:59+01:00"))
    assert "is stale" in course.attempt("status").stderr
    assert "is stale" not in course.attempt("handout").stderr
    assert "The deadline is 2031-03-15 at 23:59 (UTC+01:00)." in (course.folder / "handout/README.md").read_text(
        "utf-8"
    )


def test_a_fault_in_a_worlds_settings_names_the_file_and_the_round(course):
    course.edit_round("homework", world="city:size=4")
    assert "contest.toml: rounds.homework.world: city: size" in course("handout", fails=True)
