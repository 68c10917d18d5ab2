import os
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from env_server.contest.folder.contest import Contest
from env_server.contest.judging.secret_test import homework_of
from env_server.contest.state.state import State
from env_server.gradescope.carried_round import CarriedRound
from env_server.gradescope.drift import outdated_autograders
from env_server.gradescope.project import project_files
from env_server.gradescope.resources import shortages
from env_server.homework.judging import prepare
from env_server.homework.settings import HomeworkSettings
from tests.support.helpers import ROOT, env_server, needs, python, write


def export(*options):
    env_server("contest", "autograder", "course", "out.zip", *options)
    with zipfile.ZipFile("out.zip") as archive:
        archive.extractall("source")
    return CarriedRound.read(Path("source"))


def notices():
    with Contest(Path("course")) as contest:
        return outdated_autograders(contest)


@pytest.mark.slow
def test_the_zip_has_the_test_of_contest_judge_and_no_other_secret(course):
    write("class.csv", "id,name,email\ns4711,Zebulon Quixote,zq@example.edu\n")
    env_server("contest", "roster", "course", "class.csv")
    carried = export()
    with Contest(Path("course")) as contest:
        judged = homework_of(contest, State(contest).round("homework"))
    assert carried.settings == judged.settings
    assert carried.graded_worlds.masked.labels_id == judged.worlds.masked.labels_id
    assert np.array_equal(carried.graded_worlds.rng_states, judged.worlds.luck)
    assert prepare(carried.settings, carried.key, *carried.graded_worlds[:2]).agent_seed == judged.agent_seed
    assert carried.trial_worlds.masked.labels_id != judged.worlds.masked.labels_id
    everything = b"".join(path.read_bytes() for path in Path("source").rglob("*") if path.is_file())
    for secret in (Path("course/worlds.key").read_bytes().strip(), b"Zebulon", b"s4711", b"zq@"):
        assert secret not in everything
    assert sys.platform == "win32" or os.stat("out.zip").st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_the_zip_has_its_scripts_its_versions_and_a_project_that_runs(course):
    export()
    with zipfile.ZipFile("out.zip") as archive:
        for name in ("setup.sh", "run_autograder"):
            assert archive.read(name).startswith(b"#!/usr/bin/env bash\n")
            assert archive.getinfo(name).external_attr >> 16 & 0o100
    versions = Path("source/versions.txt").read_text().split()
    assert {f"{name}=={metadata.version(name)}" for name in ("numpy", "scipy", "grpcio", "numba")} <= set(versions)
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {need for need in needed if ";" not in need} <= set(Path("source/requirements.txt").read_text().split())
    code = "import env_server.gradescope.container as module; print(module.__file__)"
    printed = python("-c", code, cwd="source/project").stdout.strip()
    assert Path(printed).is_relative_to(Path("source").resolve())


def test_every_kind_of_file_in_the_packages_is_carried():
    listing = [needs("git"), "ls-files", "agent_client", "env_server", "mdp_core"]
    tracked = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    needed = {name for name in tracked if not name.endswith("py.typed") and "gradescope/scripts" not in name}
    assert needed - {name.removeprefix("project/") for name in project_files()} == set()


@pytest.mark.slow
def test_an_edit_is_refused_until_it_is_asked_for_and_then_keeps_the_worlds(course, edit):
    first = export()
    edit(floor=20)
    assert "--new-rules" in env_server("contest", "autograder", "course", "out.zip", fails=True)
    second = export("--new-rules")
    assert second.settings.floor == 20
    assert (second.key, second.trial_worlds.masked.labels_id) == (first.key, first.trial_worlds.masked.labels_id)
    assert notices() == []


@pytest.mark.slow
def test_rules_that_change_after_the_zip_are_reported_until_it_is_written_again(course, edit):
    export()
    edit(floor=20)
    export("--new-rules")
    env_server("contest", "undo", "course")
    assert "Gradescope gives other grades" in notices()[0]
    export("--new-rules")
    assert notices() == []


def test_another_file_is_not_overwritten(course):
    with zipfile.ZipFile("submissions.zip", "w") as archive:
        archive.writestr("s1/my_agent.py", "pass")
    before = Path("submissions.zip").read_bytes()
    assert "is not an autograder" in env_server("contest", "autograder", "course", "submissions.zip", fails=True)
    assert Path("submissions.zip").read_bytes() == before
    assert "must end in .zip" in env_server("contest", "autograder", "course", "course/contest.toml", fails=True)


def test_limits_beyond_the_default_container_are_reported():
    assert shortages(HomeworkSettings(), 10) == []
    assert "1,250 MB" in shortages(HomeworkSettings(memory_mb=1000), 10)[0]
    assert "needs 25 minutes" in shortages(HomeworkSettings(contest_seconds=600), 10)[0]
    assert shortages(HomeworkSettings(contest_seconds=600), 30) == []
