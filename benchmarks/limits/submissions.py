"""The rows on one submission, which `agent-client check` reads and judges as the judge does."""

import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.limits.trial import CLIENT, Command, Row

MB = 2**20
PASSED = "Correct on all"
CHECK = (*CLIENT, "check", "--part", "direct_utility")
SOLUTION = (Path(__file__).parents[2] / "tests/support/solutions/textbook.py").read_text("utf-8")

Files = Iterable[tuple[str, str | bytes]]


def zipped(files: Files, method: int = zipfile.ZIP_STORED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def _handed_in(files: Files) -> Command:
    Path("work.zip").write_bytes(zipped(files))
    return (*CHECK, "work.zip")


def _beside_the_solution(files: Files) -> Command:
    return _handed_in([("my_agent.py", SOLUTION), *files])


def _nested(depth: int) -> Command:
    files: Files = [("my_agent.py", SOLUTION)]
    for _ in range(depth):
        files = [("inner.zip", zipped(files))]
    return _handed_in(files)


def _zips(count: int) -> Command:
    return _handed_in((f"{n}.zip", zipped([("my_agent.py", SOLUTION)])) for n in range(count))


def _notebook(code: str, picture: str = "") -> Command:
    cell = {"cell_type": "code", "source": code.splitlines(keepends=True), "outputs": [{"image/png": picture}]}
    return _handed_in([("my_agent.ipynb", json.dumps({"cells": [cell]}))])


def _notebook_code(characters: int) -> Command:
    line = "direct_utility([], 1)\n"
    return _notebook((SOLUTION + line * ((characters - len(SOLUTION)) // len(line))).ljust(characters))


def _settings_block(characters: int) -> Command:
    block = "\n# memory_mb = 500".ljust(characters - 1) + "\n"
    return _handed_in([("my_agent.py", f"{SOLUTION}\n# /// homework{block}# ///\n")])


def _checked_run(steps: int) -> Command:
    """The program plays nothing, so this is what the judge needs for a run of that size."""
    settings = f'world = "stock"\nlanes = 250\nmax_steps = 50\nepisodes = {-(-steps // 12_500)}'
    return _run_file("\n# ".join(["echo played", "/// homework", *settings.splitlines(), "///"]))


def _run_file(text: str) -> Command:
    Path("work.zip").write_bytes(zipped([("run.txt", text)]))
    return (*CLIENT, "check", "--part", "contest", "work.zip")


def _doing(statement: str) -> Command:
    """The solution, after a statement that uses up some of the sandbox's allowance."""
    return _handed_in([("my_agent.py", f"import os, threading, time\n{statement}\n{SOLUTION}")])


def _sleeping(seconds: int) -> Command:
    """Waiting counts for less on a busy machine, so past the limit it sleeps until it is stopped."""
    return _doing(f"time.sleep({seconds if seconds <= 10 else 600})")


def _returning(characters: int) -> Command:
    return _handed_in([("my_agent.py", f"def direct_utility(*_): return [0] * {characters // len('0, ')}")])


ROWS = {
    "submission-packed": Row(
        200 * MB, lambda size: _beside_the_solution([("talk.mp4", bytes(size))]), "larger than 200 MB", PASSED, slack=MB
    ),
    "submission-listed": Row(
        100_000,
        lambda count: _beside_the_solution((f"venv/lib/{n}.py", "") for n in range(count - 1)),
        "more than 100,000 files",
        PASSED,
    ),
    "submission-zips": Row(20, _zips, "more than 20 zips", PASSED),
    "submission-nesting": Row(3, _nested, "more than 3 deep", PASSED, tenth=1),
    "submission-bytes": Row(
        50 * MB,
        lambda size: _beside_the_solution([("data.py", b"x = 1\n" * (size // 6))]),
        "larger than 50 MB",
        PASSED,
        slack=10_000,
    ),
    "submission-files": Row(
        10_000,
        lambda count: _beside_the_solution((f"data/{n}.txt", "1") for n in range(count - 1)),
        "more than 10,000 files",
        PASSED,
    ),
    "submission-depth": Row(30, lambda depth: _beside_the_solution([("a/" * depth + "b", "")]), "30 folders", PASSED),
    "notebook-bytes": Row(50 * MB, lambda size: _notebook(SOLUTION, "A" * size), "larger than 50 MB", PASSED, slack=MB),
    "notebook-code": Row(200_000, _notebook_code, "more than 200,000 characters", PASSED),
    "settings-block": Row(30_000, _settings_block, "more than 30,000 characters", PASSED),
    "run-file": Row(100_000, lambda size: _run_file("echo played".ljust(size, "\n")), "100,000 bytes", "It printed"),
    "run-command": Row(2_000, lambda size: _run_file("echo ".ljust(size, "a")), "2,000 characters", "It printed"),
    "check-steps": Row(50_000_000, _checked_run, "50,000,000 for", "It printed"),
    "reply": Row(200_000, _returning, "over 200,000 characters", "Yours", slack=100),
    "sandbox-cpu": Row(
        10,
        lambda seconds: _doing(f"while time.process_time() < {seconds}: pass"),
        "more than its 10 s",
        PASSED,
        slack=1,
    ),
    "sandbox-idle": Row(10, _sleeping, "more than 10 s", PASSED, slack=1),
    "sandbox-memory": Row(500, lambda mb: _doing(f"data = b'x' * {mb * MB}"), "500 MB of memory", PASSED, slack=70),
    "sandbox-disk": Row(
        64,
        lambda mb: _doing(f"with open('log', 'wb') as log: log.write(bytes({mb * MB}))\ntime.sleep(1)"),
        "64 MB of files",
        PASSED,
        slack=1,
    ),
    "sandbox-processes": Row(
        64,
        lambda count: _doing(
            f"for _ in range({count}): threading.Thread(target=time.sleep, args=[9], daemon=True).start()\n"
            "time.sleep(1)"
        ),
        "64 processes",
        PASSED,
        slack=3,
    ),
    "sandbox-output": Row(
        16, lambda mb: _doing(f"for _ in range({mb}): os.write(2, b'x' * {MB})"), "more than 16 MB", PASSED
    ),
}
