"""Damaged downloads, notebooks and run commands give a usable program or a UserError, and never anything else."""

import ast
import json
import shlex
from contextlib import suppress

import pytest
import yaml

from env_server.sandbox import Job
from env_server.submissions import Program, SubmissionError, read_download
from env_server.submissions.experiments import MARK
from env_server.submissions.notebooks import notebook_code
from env_server.submissions.run_file import run_command
from env_server.submissions.systems import gradescope
from mdp_core.errors import UserError
from tests.env_server.submissions.test_download import ADA, DOWNLOADS, METADATA
from tests.env_server.submissions.test_program import notebook
from tests.support.archives import Link, write_folder, zipped
from tests.support.fuzzing import attempts, damaged_bytes, damaged_text, damaged_value

NAME_PIECES = [*"/\\_-. ()\n:é1٣", "..", "/../", "LATE_", "my_agent", ".py", ".zip", ".ipynb", "run.txt", "x" * 300]
WORKS = [
    {
        "hw/my_agent.py": ADA,
        "hw/helper.py": b"import mine",
        "hw/old/my_agent.py": b"1",
        "hw/same.py": Link("helper.py"),
    },
    {"mine.py": ADA, "helper.py": b"import mine", "tries.ipynb": notebook("x = 1"), "env/pyvenv.cfg": b""},
    {"run.txt": b"node a.js", "a.js": b"1", "node_modules/a/b.js": b"2", "a/run.txt": b"", "b/c": b"", "b_": b""},
    {"my_agent.ipynb": notebook("class MyAgent: pass", "MyAgent()"), "my_agent (1).ipynb": notebook("")},
]
STATEMENTS = [
    *("import numpy as np", "from agent_client import Agent, train", "from . import *", "X = [1]", "X += [f(2)]"),
    *("def f(a=X):\n    global Y\n    Y = X[0]\n    return a", "@f\nclass MyAgent(Agent):\n    z = X", "del X"),
    *("f(\n1\n% 2)", "r = train(MyAgent)", "print(r); Z = 1", "setattr(MyAgent, 'a', f)", "q = [f(n) for n in X]"),
    *("if X:\n    f(1)\nelse:\n    import os", "s = '''\n%kept\n'''", "t = 'a\\'#(' # '", "u = 1 \\\n% 2", "\f", "# (")
]  # fmt: skip
MAGICS = ["%matplotlib inline", "!pip install x", "%time f(1)", "f??", "v = !ls", "if X:\n    %who", "!echo 'a ("]
CELL_MAGICS = ["", "", "", "%%time\n", "%%bash\n", "%%writefile my_agent.py\n", "%%writefile -a my_agent.py\n"]


def damaged_files(rng, files, depth=0):
    changed = {}
    for name, content in files.items():
        if name.endswith("my_agent.py") and depth < 5 and rng.random() < 0.3:
            name = name.replace("my_agent.py", "hw.zip")
            content = zipped(damaged_files(rng, rng.choice(WORKS), depth + 1))
        if isinstance(content, bytes) and rng.random() < 0.3:
            content = rng.choice([damaged_bytes(rng, content)] * 4 + [Link("../x"), Link(name), b""])
        changed[damaged_text(rng, name, NAME_PIECES) if rng.random() < 0.5 else name] = content
    return changed


@pytest.mark.slow
def test_fuzzed_names_and_archives_give_safe_programs_or_clear_errors(tmp_path):
    programs = set()
    for rng in attempts(600):
        archive = zipped(damaged_files(rng, rng.choice(list(DOWNLOADS.values()))))
        (tmp_path / "fuzz.zip").write_bytes(damaged_bytes(rng, archive) if rng.random() < 0.3 else archive)
        try:
            download = read_download(tmp_path / "fuzz.zip")
        except UserError:
            continue
        for submission in download.submissions:
            assert (submission.program is None) != (submission.problem is None)
            if (program := submission.program) and program.digest not in programs:
                programs.add(program.digest)
                files = Job(["python"], program.files).files  # which refuses paths that leave
                assert {"my_agent.py", "run.txt"} & files.keys()
                write_folder(tmp_path / program.digest, files)
    assert len(programs) > 50


def test_fuzzed_metadata_is_read_as_the_library_would_load_it():
    compared = 0
    for rng in attempts(300):
        text = damaged_text(rng, METADATA.decode(), [*"-:[]{}'#\n ", "&a ", "*a", "? ", "---\n", "\n  ", "é"])
        with suppress(yaml.YAMLError):
            loaded = yaml.load(text, gradescope.LOADER)
            if isinstance(loaded, dict):
                assert dict(gradescope._records(text.encode())) == loaded
                compared += 1
    assert compared > 100


def test_a_fuzzed_notebook_of_valid_cells_gives_valid_python():
    shortened = 0
    for rng in attempts(300):
        cells = [rng.choice(CELL_MAGICS) + "\n".join(rng.choices(STATEMENTS + MAGICS, k=4)) for _ in range(3)]
        line_end = rng.choice(["\n", "\r\n"])
        code = notebook_code("a.ipynb", notebook(*(cell.replace("\n", line_end) for cell in cells))).decode()
        assert isinstance(ast.parse(code), ast.Module), cells
        assert not any(MARK + word in code for word in ("def f", "class ", "import numpy")), cells
        shortened += MARK in code
    assert shortened > 10


def test_a_fuzzed_notebook_is_converted_or_refused():
    verdicts = set()
    for rng in attempts(300):
        cells = [damaged_text(rng, cell, [*"\"'([\\#%\r\0\ud800", "(" * 300, "-" * 9000]) for cell in STATEMENTS]
        content = damaged_value(rng, json.loads(notebook(*rng.sample(cells, 4))))
        try:
            verdicts.add(type(notebook_code("a.ipynb", json.dumps(content).encode()).decode()))
        except SubmissionError:
            verdicts.add(SubmissionError)
    assert verdicts == {str, SubmissionError}


def test_a_fuzzed_run_file_gives_a_command_or_is_refused():
    verdicts = set()
    for rng in attempts(300):
        text = damaged_text(rng, "# mine\nnode 'a b.js' src\\c.js # fast", [*"\"'\\#\n\r\t\0é&=", " && ", "\u2028"])
        content = text.encode(rng.choice(["utf-8", "utf-16"]))
        try:
            words = run_command(Program({"run.txt": damaged_bytes(rng, content) if rng.random() < 0.2 else content}))
            verdicts.add(bool(Job(words).command[0]))  # which refuses what cannot be started
        except UserError:
            verdicts.add(UserError)
    assert verdicts == {True, UserError}


def test_fuzzed_words_that_are_quoted_for_a_shell_arrive_whole():
    for rng in attempts(200):
        words = ["node", *("".join(rng.choices("a.#'\" \\é", k=rng.randrange(5))) for _ in range(3))]
        assert run_command(Program({"run.txt": shlex.join(words).encode()})) == words
