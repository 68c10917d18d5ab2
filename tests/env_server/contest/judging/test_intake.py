"""What `judge` takes, keeps and reports, and how the gradebook's other commands act on it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from env_server.contest.folder.contest import Contest, sole_judge
from env_server.contest.judging import judge
from env_server.contest.judging.batch import Batch
from env_server.contest.state.state import State
from env_server.sandbox import NoSandboxError
from tests.support.classroom import read_csv
from tests.support.course import Course, listed
from tests.support.helpers import env_server, write

TEN = "estimate_model"
FIVE = "direct_utility"
BOTH = TEN + FIVE


def draw(course):
    with Contest(course.folder) as contest:
        return contest.store.judging.draw(State(contest).round("homework").judged.draw)


def test_only_new_code_is_run_and_equal_code_once(course, stand_in):
    assert course.judge({"ada": TEN, "bo": TEN, "cy": FIVE})["judged"] == 2
    assert course.judge({"ada": TEN, "bo": TEN, "cy": FIVE})["entry"] is None
    report = course.judge({"ada": TEN, "bo": BOTH, "cy": FIVE})
    assert sorted(stand_in.seen) == sorted([TEN, FIVE, BOTH])
    assert [(item["ids"], item["detail"]) for item in report["changed"]] == [(["bo"], "10 -> 15")]
    assert course.results()["cy"]["parts"] == {TEN: 0, FIVE: 5}


def test_grades_are_out_of_the_sum_of_the_parts(course):
    course.judge({"ada": BOTH, "bo": FIVE})
    course("grades", "grades.csv")
    assert [row["Contest homework"] for row in read_csv("grades.csv")] == ["15.00", "5.00", ""]
    course("grades", "grades.csv", "--points", 3)
    assert [row["Contest homework"] for row in read_csv("grades.csv")] == ["3.00", "1.00", ""]


def test_a_partial_older_or_unreadable_download_takes_nothing_away(course):
    course.judge({"ada": FIVE, "bo": TEN, "cy": TEN})
    course.judge({"ada": BOTH})
    report = course.judge({"ada": FIVE, "bo/report.pdf": "x"})
    assert course.scores() == {"ada": 15, "bo": 10, "cy": 10}
    assert [list(listed(report, name)) for name in ("older", "unusable", "absent")] == [["ada"], ["bo"], ["cy"]]
    course.judge({"ada": FIVE}, "--assign", "ada", "ada")
    assert course.scores()["ada"] == 5


def test_a_missing_submission_is_zero_only_once_that_is_certain(course, clock):
    def why_bo_has_no_points():
        (explanation,) = (text for text, ids in course.explanations().items() if "bo" in ids)
        return explanation

    course.judge({"ada": TEN})
    assert "has no deadline" in why_bo_has_no_points()
    course.set_deadline(clock.time + 60)
    assert "can still hand in" in why_bo_has_no_points()
    course("extend", "cy", "--minutes", 600)
    clock.advance(5)
    assert "no download that was made since" in why_bo_has_no_points()
    course.judge({"ada": TEN, "bob": FIVE})
    assert "unmatched submissions may be theirs" in why_bo_has_no_points()
    assert course.scores() == {"ada": 10, "bo": None, "cy": None}
    course.judge({"ada": TEN, "bob": FIVE}, "--ignore", "bob")
    assert why_bo_has_no_points() == "Zero, with no submission"
    assert course.scores() == {"ada": 10, "bo": 0, "cy": None}


def test_a_section_whose_download_was_not_judged_gets_blanks_and_no_zeros(clock, stand_in):
    course = Course("id,name,section\nada,Ada,A\nbo,Bo,A\ncy,Cy,B\ndi,Di,B\n")
    course.set_deadline(clock.time - 60)
    course.judge({"ada": TEN})
    assert course.scores() == {"ada": 10, "bo": 0, "cy": None, "di": None}
    assert [ids for text, ids in course.explanations().items() if "their section" in text] == [["cy", "di"]]
    course.judge({"cy": FIVE})
    assert course.scores() == {"ada": 10, "bo": 0, "cy": 5, "di": 0}


def test_a_download_of_one_latecomer_does_not_forget_an_unmatched_submission(course, clock):
    course.set_deadline(clock.time - 60)
    course.judge({"ada": TEN, "bob": FIVE})
    course.judge({"cy": TEN})
    assert course.scores() == {"ada": 10, "bo": None, "cy": 10}
    course.judge({"ada": TEN, "bob": FIVE}, "--ignore", "bob")
    assert course.scores()["bo"] == 0


def test_code_from_a_judging_that_was_undone_does_not_count_as_older(course):
    course.judge({"ada": TEN})
    course("undo")
    course.judge({"ada": FIVE})
    course.judge({"ada": TEN})
    assert course.scores()["ada"] == 10


def test_without_a_deadline_the_reveal_makes_the_missing_zeros(course):
    course.judge({"ada": TEN})
    course("reveal", "debriefs", "--yes")
    assert course.scores() == {"ada": 10, "bo": 0, "cy": 0}


def test_an_unreadable_submission_is_a_zero_that_is_explained_to_both(course):
    report = course.judge({"ada/report.pdf": "x", "bo": TEN})
    assert "only report.pdf" in report["unreadable"][0]["detail"]
    assert course.explanations()["Zero, because the submission could not be read"] == ["ada"]
    assert "only report.pdf" in course.pages()["ada"]


def test_a_fault_of_ours_is_a_blank_that_the_next_run_fills(course, stand_in, clock):
    course.set_deadline(clock.time - 60)
    course.judge({"ada": FIVE})
    stand_in.broken.add(TEN)
    outcome = course.attempt("judge", course.download({"ada": TEN, "bo": BOTH}), "--json", "--feedback", "pages")
    assert (outcome.exit_code, listed(json.loads(outcome.stdout), "failed")) == (1, {"ada": ["ada"]})
    assert "The disk is full." in outcome.stderr
    assert course.scores() == {"ada": None, "bo": 15, "cy": 0}
    assert [row["id"] for row in read_csv("pages/index.csv")] == ["bo"]
    stand_in.broken.clear()
    assert course.judge()["judged"] == 1
    assert course.scores()["ada"] == 10


def test_without_a_sandbox_nothing_is_taken_or_sealed(course, monkeypatch):
    def refuse(confinement):
        raise NoSandboxError("No sandbox works here.")

    monkeypatch.setattr(judge, "probed_sandbox", refuse)
    assert "No sandbox" in course("judge", course.download({"ada": TEN}), fails=True)
    assert [entry["action"] for entry in course("log", "--json")["entries"]] == ["roster"]


def test_one_judge_at_a_time(course):
    with sole_judge(course.folder):
        assert "is running" in course("judge", course.download({"ada": TEN}), fails=True)


def test_undo_walks_back_through_judgings_and_keeps_the_luck(course, stand_in):
    course.judge({"ada": FIVE})
    first = draw(course)
    course.judge({"ada": TEN, "bo": TEN})
    course("undo")
    assert course.scores() == {"ada": 5, "bo": None, "cy": None}
    course("undo")
    assert set(course.scores().values()) == {None}
    course.judge({"ada": TEN})
    assert (course.scores()["ada"], draw(course), stand_in.seen) == (10, first, [FIVE, TEN])


def test_edited_rules_wait_for_new_rules_and_points_need_no_new_run(course, stand_in):
    course.judge({"ada": TEN, "bo": FIVE})
    first = draw(course)
    course.edit_rules(parts={TEN: 20, FIVE: 5})
    notice = course.attempt("judge").stderr
    assert f"judging.parts.{TEN} is 20.0 in contest.toml, but stays 10.0" in notice
    assert ("--new-rules" in notice, course.scores()["ada"]) == (True, 10)
    report = course.judge(None, "--new-rules")
    assert (report["judged"], listed(report, "changed"), course.scores()["ada"]) == (0, {"ada": ["ada"]}, 20)
    assert "20 of 25 points" in course.pages()["ada"]
    course.edit_rules(function_seconds=99)
    assert (course.judge(None, "--new-rules")["judged"], draw(course)) == (2, first)
    course("undo")
    course("undo")
    assert (course.scores()["ada"], len(stand_in.seen)) == (10, 4)


def test_a_restart_keeps_the_code_and_draws_new_worlds(course):
    course.judge({"ada": TEN})
    first = draw(course)
    course("restart")
    assert course.results()["ada"]["status"] == "not judged"
    assert (course.judge()["judged"], course.scores()["ada"]) == (1, 10)
    assert draw(course).key != first.key


def test_again_runs_one_persons_code(course, stand_in):
    files = {"ada": TEN, "bo": FIVE}
    course.judge(files)
    course.judge(None, "--again", "bo")
    course.judge(files)
    assert stand_in.seen == [TEN, FIVE, FIVE]
    assert "has no program" in course("judge", "--again", "cy", fails=True)


def test_voided_code_stays_out_until_it_changes_or_the_void_is_undone(course):
    course.judge({"ada": TEN, "bo": TEN})
    course("void", "ada")
    course("void", "bo")
    assert listed(course.judge({"ada": TEN, "bo": FIVE}), "voided") == {"ada": ["ada"]}
    assert course.scores() == {"ada": None, "bo": 5, "cy": None}
    course("undo", 3)
    assert course.scores()["ada"] == 10


def test_an_adjustment_outlasts_a_new_submission_and_the_report_says_so(course):
    course.judge({"ada": FIVE})
    assert "played score is 5.0" in course("adjust", "ada", "--score", 7, "--reason", "appeal")
    assert "adjustment stays" in course.judge({"ada": BOTH})["changed"][0]["detail"]
    assert (course.scores()["ada"], course.results()["ada"]["played_score"]) == (7, 15)
    assert "changed your score to 7" in course.pages()["ada"]


def test_a_dropped_persons_code_is_kept_for_their_return(course):
    course("drop", "ada")
    report = course.judge({"ada": TEN})
    assert (listed(report, "dropped"), report["judged"]) == ({"ada": ["ada"]}, 0)
    course("undo", 2)
    course.judge()
    assert course.scores()["ada"] == 10


def test_a_submission_cannot_move_to_other_people(course):
    teams = write("teams.csv", "id,name,team\nada,Ada King,Owls\nbo,Bo Li,Owls\n")
    course.judge({"ada": TEN})
    assert "has handed in 'homework'" in course("roster", teams, fails=True)
    course("void", "ada")
    course("roster", teams)
    assert "team has changed" in course("undo", 3, fails=True)


def test_erasing_removes_the_code_and_the_name_but_not_a_teammates_work(course):
    course("roster", write("teams.csv", "id,name,team\nbo,Bo Li,Owls\ncy,Cy Young,Owls\n"))
    moodle = "{}_assignsubmission_file/my_agent.py".format
    course.judge({moodle("Ada King_1"): FIVE, moodle("Cy Young_3"): TEN})
    course("erase", "ada", "--yes")
    course("erase", "cy", "--yes")
    store = course.folder / "contest.sqlite"
    assert not any(name in store.read_bytes() for name in (b"King", b"Young"))
    with closing(sqlite3.connect(store)) as database:
        counts = [database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in ("programs", "judgements")]
    assert (counts, course.scores()) == ([(1,), (1,)], {"bo": 10})
    assert "Bo Li" in course("log")


def test_a_restore_asks_before_it_sets_submissions_aside(course):
    course.judge({"ada": FIVE})
    course("backup", "backup")
    course.judge({"ada": TEN})
    assert "1 submission(s)" in env_server("contest", "restore", "backup", course.folder, fails=True)
    env_server("contest", "restore", "backup", course.folder, "--yes")
    assert course.scores()["ada"] == 5


def test_damage_to_a_judgement_or_the_code_is_a_blank_that_judging_mends(course):
    course.judge({"ada": FIVE})
    with closing(sqlite3.connect(course.folder / "contest.sqlite")) as database, database:
        database.execute("UPDATE judgements SET outcome = replace(outcome, ?, ?)", (FIVE, TEN))
        database.execute("UPDATE programs SET files = 'x'")
    assert course.scores()["ada"] is None
    assert "Give the download again" in course("judge", fails=True)
    course.judge({"ada": FIVE})
    assert course.scores()["ada"] == 5


def test_the_reveal_waits_for_all_submissions_and_none_is_taken_after_it(course, clock):
    def refusal():
        return course("reveal", "debriefs", "--yes", fails=True)

    assert "has not been judged" in refusal()
    course.set_deadline(clock.time + 60)
    course.judge({"ada": FIVE})
    assert "is open to the class" in refusal()
    clock.advance(5)
    assert "since its last deadline" in refusal()
    course.judge({"ada": FIVE, "eve": TEN})
    assert "have no owner" in refusal()
    course.judge({"ada": FIVE})
    course("reveal", "debriefs", "--yes")
    report = course.judge({"ada": BOTH, "bo": BOTH}, "--assign", "bo", "bo")
    assert list(listed(report, "after_reveal")) == ["ada", "bo"]
    assert course.scores() == {"ada": 5, "bo": 0, "cy": 0}


def test_a_renamed_round_is_not_judged_as_a_new_one(course):
    course.judge({"ada": FIVE})
    course.configure(rounds={"hw1": course.rounds()["homework"]})
    assert "renamed" in course("judge", course.download({"ada": FIVE}), "--round", "hw1", fails=True)
    assert course.scores()["ada"] == 5


def test_feedback_before_a_persons_deadline_quotes_nothing_that_their_code_saw(course, clock):
    course.set_deadline(clock.time + 60)
    course("extend", "bo", "--minutes", 600)
    clock.advance(5)
    course.judge({"ada": "<b>the inputs</b>", "bo": "<b>the inputs</b>"})
    pages = course.pages()
    assert "&lt;b&gt;the inputs" in pages["ada"]
    assert ("the inputs&lt;" in pages["bo"], "can still hand in again" in pages["bo"]) == (False, True)


def test_a_page_that_no_longer_counts_is_removed(course):
    course.judge({"ada": TEN, "bo": TEN}, "--feedback", "feedback")
    course("void", "ada")
    assert (list(course.pages()), len(list(Path("feedback").glob("*.html")))) == (["bo"], 1)


def test_collect_writes_each_program_once_beside_ours_and_the_skeleton(course):
    course("roster", write("teams.csv", "id,name,team\nbo,Bo Li,Owls\ncy,Cy Young,Owls\n"))
    course.judge({"ada": TEN, "ada/lib/helper.py": "x = 1", "cy": TEN})
    course("collect", "code")
    folders = {row["id"]: Path("code/submissions", row["folder"]) for row in read_csv("code/index.csv")}
    assert folders["bo"] == folders["cy"] != folders["ada"]
    assert (folders["ada"] / "lib/helper.py").read_text() == "x = 1"
    assert "class ADP" in Path("code/submissions/blackbox-mdp/agent_client.agents.adp.py").read_text("utf-8")
    assert Path("code/skeleton/my_agent.py").read_bytes() == (course.folder / "handout/my_agent.py").read_bytes()


@pytest.mark.parametrize("command", ["status", "results", "log"])
def test_the_tables_name_everyone(course, command):
    course.judge({"ada": TEN, "bo/x.pdf": "x", "cy": "nothing"})
    assert all(name in course(command) for name in ("Ada King", "Bo Li", "Cy Young"))


def test_the_report_gives_a_remedy_and_keeps_file_names_from_the_terminal(course):
    said = course("judge", course.download({"ada": TEN, "\x1b[2Jeve": TEN}))
    assert ("--assign" in said, "Missing (2)" in said, "\x1b" in said) == (True, True, False)


def interrupt(course, monkeypatch, *arguments):
    """Runs `judge`, and presses Ctrl-C once the first program has been judged."""
    run = Batch.run

    def run_one(batch, keys, progress):
        run(batch, keys[:1], progress)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Batch, "run", run_one)
        assert "Stopped" in course.attempt("judge", *arguments).stderr


def changes(report):
    return {item["ids"][0]: item["detail"] for item in report["changed"]}


def test_an_interruption_hides_no_change_of_a_score(course, monkeypatch):
    course.judge({"ada": BOTH, "bo": BOTH, "cy": BOTH})
    interrupt(course, monkeypatch, course.download({"ada": TEN, "bo": FIVE, "cy": BOTH}))
    course("extend", "cy", "--minutes", 5)
    assert changes(course.judge()) == {"ada": "15 -> 10", "bo": "15 -> 5"}
    assert changes(course.judge()) == {}


def test_an_interruption_hides_no_change_from_new_rules(course, monkeypatch):
    course.judge({"ada": BOTH, "bo": FIVE})
    course.edit_rules(parts={TEN: 10, FIVE: 7}, memory_mb=400)
    interrupt(course, monkeypatch, "--new-rules")
    assert changes(course.judge()) == {"ada": "15 -> 17", "bo": "5 -> 7"}


def test_going_on_without_the_download_recalls_its_unmatched_submissions(course, monkeypatch):
    interrupt(course, monkeypatch, course.download({"ada": TEN, "bo": FIVE, "cy": TEN, "dee": TEN}))
    assert "1 submission(s) in an earlier download have no owner" in course("judge")
