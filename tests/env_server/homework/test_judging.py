"""Whole submissions, as processes."""

import pickle
import shutil
import subprocess
from pathlib import Path

import pytest

from env_server.homework.feedback import as_page, as_text, part_text
from env_server.homework.handout import handout
from env_server.homework.judging import judge, refused
from env_server.homework.results import Result
from env_server.homework.revising import without_inputs
from env_server.homework.settings import PARTS, HomeworkSettings
from env_server.sandbox import Unconfined
from env_server.simulation.scoring import replay_returns
from env_server.simulation.simulator import Simulator
from env_server.submissions import Program, read_program
from tests.support.helpers import ROOT, needs
from tests.support.solutions import MISTAKES, source

pytestmark = pytest.mark.slow

TEXTBOOK = source("textbook")
LEAKING = """
from agent_client import Agent
seen = []
class MyAgent(Agent):
    def actuate(self, state):
        seen.append(f"S{state}S")
        if len(seen) == 30:
            print("printed", seen[0])
            raise type(seen[0], (Exception,), {})(f"raised {seen[0]}")
        return 0
"""


def said(result, part):
    return " ".join(part_text(result, part).split())


@pytest.fixture(scope="module")
def textbook(judged, bubblewrap):
    return judged(TEXTBOOK, *PARTS, sandbox=bubblewrap, episodes=150)


def test_the_textbook_solution_passes_every_part_in_the_sandbox(textbook):
    assert [name for name, part in textbook.parts.items() if not part.passed] == []
    assert 70 < textbook.score < 80


def test_a_result_can_be_stored(textbook):
    assert Result.model_validate_json(textbook.model_dump_json()) == textbook
    assert pickle.loads(pickle.dumps(textbook)) == textbook


def test_the_stored_actions_replay_to_the_score(textbook, small_homework):
    masked, luck, baselines = pickle.loads(pickle.dumps(small_homework("contest"))).worlds
    returns = replay_returns(Simulator(masked, luck, 150), [textbook.contest.actions.unpack()])
    assert baselines.run_score(returns) == (textbook.contest.score, textbook.contest.margin)


def test_a_better_explorer_scores_clearly_more(judged, textbook):
    assert judged(source("explorer"), "contest", episodes=150).contest.score > textbook.contest.score + 25


def test_the_skeleton_earns_nothing(judged):
    result = judged(handout(HomeworkSettings())["my_agent.py"], *PARTS)
    assert result.score == 0
    assert all("Not written yet" in said(result, part) for part in PARTS)


def test_a_built_in_agent_cannot_be_entered_and_costs_no_other_part(judged, bubblewrap):
    code = "from agent_client.agents.optimistic_adp import OptimisticADP\nclass MyAgent(OptimisticADP): pass\n"
    result = judged(code + TEXTBOOK.partition("class MyAgent")[0], "direct_utility", "contest", sandbox=bubblewrap)
    assert result.points == {"direct_utility": 10, "contest": 0}
    assert "not available to submissions" in said(result, "contest")


def test_untidy_code_passes(judged):
    assert judged(source("untidy"), "estimate_model", "evaluate_policy").score == 20


@pytest.mark.parametrize(
    "name", ["counts not divided", "improvement, no discount", "solve past the end", "first visits only"]
)
def test_feedback_names_the_mistake_with_an_input_that_shows_it(judged, name):
    mistake = MISTAKES[name]
    result = judged(mistake.source(), mistake.part)
    details = {detail.label: detail.text for detail in result.parts[mistake.part].details}
    assert result.score == 0
    assert mistake.named in details["Likely mistake"]

    def printed_by(code):
        printed = []
        exec(code + details["Smallest failing input"], {"print": printed.append})
        return printed

    assert printed_by(mistake.source()) != printed_by(TEXTBOOK)


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("return {}[3]", 'File "my_agent.py", line 2, in solve_policy return {}[3]'),
        ("while True: pass", 'It was still running here: File "my_agent.py", line 2'),
        ("while True: print('x' * 1000)", "printed too much"),
        ("raise SystemExit(0)", "in place of calling exit()"),
        ("import os; os._exit(0)", "exited before it had finished"),
        ("input()", "Nobody is at the keyboard"),
        ("import time; time.sleep(600)", "without computing"),
        ("return bytearray(b'x') * 2**30", "MB of memory"),
        ("import numba", "may import its own files"),
        ("return solve_policy(model, policy, discount)", "RecursionError"),
        ("a = []; a.append(a); return a", "one dictionary"),
        ("return dict.fromkeys(range(100_000), 0)", "over 200,000 characters"),
    ],
)
def test_a_part_that_goes_wrong_loses_only_itself(judged, bubblewrap, body, told):
    code = f"def solve_policy(model, policy, discount):\n    {body}\n" + TEXTBOOK.replace(
        "def solve_policy", "def other"
    )
    limits = {"function_seconds": 1.5, "idle_seconds": 2}
    result = judged(code, "solve_policy", "direct_utility", sandbox=bubblewrap, **limits)
    assert result.points == {"solve_policy": 0, "direct_utility": 10}
    assert told in said(result, "solve_policy")
    assert "agent_client" not in said(result, "solve_policy")


def test_a_function_that_harms_its_process_costs_no_later_one(judged):
    harmful = """
right = solve_policy
def solve_policy(*arguments):
    global direct_utility
    direct_utility = None
    return right(*arguments)
"""
    assert judged(TEXTBOOK + harmful, "solve_policy", "direct_utility").score == 20


def test_a_syntax_error_shows_its_line(judged):
    text = said(judged("x = 1\ndef direct_utility(trials, discount)\n", "direct_utility"), "direct_utility")
    assert 'File "my_agent.py", line 2' in text
    assert "failing input" not in text


def test_helpers_can_be_imported_and_shadow_nothing(judged):
    files = {"my_agent.py": "from helper import *", "helper.py": TEXTBOOK, "random.py": "1 / 0", "json.py": "1 / 0"}
    assert judged(files, "direct_utility").score == 10


def test_equal_code_plays_equally_however_it_draws(judged):
    code = """
import random
import numpy as np
from agent_client import Agent
early = random.randrange(4)
class MyAgent(Agent):
    def actuate(self, state):
        random.seed()
        draws = [random.randrange(4), random.Random().randrange(4), np.random.randint(4), self.rng.integers(4)]
        return (early + hash("text") + int(sum(draws) + np.random.default_rng().integers(4))) % 4
"""
    first, second = (judged(code, "contest", episodes=5).contest for _ in range(2))
    assert first.finished
    assert first == second
    assert set(first.actions.unpack().ravel()) >= {0, 1, 2, 3}


def test_words_from_the_secret_worlds_wait_for_the_reveal(judged, small_homework):
    result = judged(LEAKING, "contest")
    masked, luck, _ = small_homework("contest").worlds
    secret = f"S{Simulator(masked, luck, 1).current[0]}S"
    for show in (as_text, as_page):
        assert secret not in show(result)
        assert f"printed {secret}" in show(result, revealed=True)
        assert f"raised {secret}" in show(result, revealed=True)
    assert secret not in result.parts["contest"].model_dump_json()
    assert 'File "my_agent.py", line 9, in actuate' in said(result, "contest")  # from the try in public worlds
    assert not result.contest.finished


@pytest.mark.parametrize(
    ("line", "changes", "told"),
    [
        ("# nothing", {}, "names no command"),
        ("node 'agent.js", {}, "no closing quotation"),
        ("no-such-program agent.js", {}, "no-such-program"),
        ("python -m agent_client train --agent optimistic-adp", {}, "not available to submissions"),
        ("node agent.js", {"run_commands": False}, "takes no run.txt"),
    ],
)
def test_a_run_command_that_cannot_play_is_told_why(judged, bubblewrap, line, changes, told):
    result = judged({"run.txt": line}, "direct_utility", "contest", sandbox=bubblewrap, **changes)
    assert result.score == 0
    assert told in said(result, "contest")
    assert "There is no my_agent.py" in said(result, "direct_utility")


@pytest.mark.network
def test_the_node_example_enters_the_contest_in_the_sandbox(small_homework, bubblewrap):
    shutil.copytree(ROOT / "examples/node", "entry")
    shutil.copy(ROOT / "protos/blackbox/v1/environment.proto", "entry")
    subprocess.run([needs("npm"), "install", "--no-audit", "--no-fund"], cwd="entry", check=True, capture_output=True)
    homework = small_homework("contest", episodes=150)
    first, second = (judge(homework, read_program(Path("entry")), bubblewrap) for _ in range(2))
    assert first.contest.finished, as_text(first, revealed=True)
    assert first.contest.score > 25
    assert first.contest == second.contest


def test_a_refused_submission_has_every_part_and_no_points():
    result = refused(HomeworkSettings(), "The zip is damaged.")
    assert (result.score, result.max_score, list(result.parts)) == (0, 100, list(PARTS))


def test_a_students_text_stays_text(judged):
    code = "def direct_utility(*_):\n    print('<script>\\x1b[2J')\n    return '`<img src=x>`'"
    result = judged(code, "direct_utility")
    page = as_page(result, "<b>title", "<i>name")
    assert not any(markup in page for markup in ("<script>", "<img", "<b>title", "<i>name"))
    assert "&lt;script&gt;" in page
    assert "\x1b" not in as_text(result)


def test_no_library_in_the_sandbox_is_taken_for_the_students_code(judged, bubblewrap):
    """Each lane gets a copy of the student's variables at every step, which would use up the time of correct code."""
    code = """
import collections, dataclasses, random, numpy, grpc
from numpy import argmax
from agent_client import Agent
from agent_client.training.sharing.user_code import UserCode
class ADPAgent(Agent):
    def actuate(self, state):
        return collections, dataclasses, random, numpy, grpc, argmax
found = UserCode(ADPAgent)
print("Found:", *(each.__name__ for each in found.modules + found.classes + found.functions), "only")
"""
    assert "Found: ADPAgent actuate only" in said(judged(code, "adp_agent", sandbox=bubblewrap), "adp_agent")


def test_a_time_out_outside_the_students_lines_shows_no_empty_traceback(judged):
    code = """exec("def direct_utility(*given):\\n    while True: pass")"""  # which has no line in the file
    result = judged(code, "direct_utility", function_seconds=1.5)
    assert result.limits_passed == {"direct_utility": "cpu"}
    assert "still running" not in said(result, "direct_utility")
    assert "stopped at a limit (cpu)" in said(without_inputs(result), "direct_utility")


def test_a_page_shows_a_syntax_error_once(judged):
    page = as_page(judged("def broken(:", "solve_policy", "direct_utility"))
    assert page.count("def broken(:") == 1
    assert "in the same way as <code>solve_policy</code>" in page


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_that_python_cannot_decode_is_told_how_to_save_it(small_homework, encoding):
    program = Program({"my_agent.py": 'name = "Jörg"'.encode(encoding)})
    result = judge(small_homework("direct_utility"), program, Unconfined(["numpy"]))
    assert "Save it as UTF-8" in said(result, "direct_utility")
