"""What a training writes is named, can be loaded again, and never costs an earlier file."""

import re
from pathlib import Path

import psutil
import pytest

from agent_client import ServerError, connect
from tests.support.helpers import ROOT, agent_client, eventually, python, write

pytestmark = pytest.mark.slow

FAILS_SOON = """
from agent_client.agents.q_learning import QLearning

class Mine(QLearning):
    ended = 0

    def policy_update(self):
        self.ended += 1
        if self.ended == 3:
            raise {error}
"""


def train(*options):
    return python("-m", "agent_client", "train", "--quiet", *options, check=False)


@pytest.mark.parametrize("error", ["KeyError", "KeyboardInterrupt"])
def test_an_unfinished_training_keeps_the_files_that_it_replaces(grid_city, error):
    files = ("--save", "a.npz", "--returns", "a.csv")
    for _ in range(2):
        assert (
            "Saved a.npz, a.csv." in train(grid_city.address, "--agent", "q-learning", "--episodes", 9, *files).stderr
        )
    assert not list(Path().glob("*.old-*"))
    before = {suffix: Path(f"a.{suffix}").read_bytes() for suffix in ("npz", "csv")}
    write("mine.py", FAILS_SOON.format(error=error))
    stopped = train(grid_city.address, "--agent", "mine.py:Mine", *files)
    assert "Stopped after 2 of 500 episodes." in stopped.stderr
    assert {suffix: Path(f"a.old-1.{suffix}").read_bytes() for suffix in before} == before
    assert len(Path("a.csv").read_text("utf-8").splitlines()) == 3


def test_the_starter_saved_without_a_seed_loads_with_the_one_printed():
    agent_client("new", "mine.py")
    (methods,) = re.findall(r"```text\n(def knowledge.*?)```", (ROOT / "docs/agents.md").read_text("utf-8"), re.DOTALL)
    write("mine.py", Path("mine.py").read_text("utf-8") + "\n" + re.sub(r"(?m)^(?=.)", "    ", methods))
    options = ("--local", "grid-city", "--agent", "mine.py:MyAgent", "--episodes", 3)
    saved = train(*options, "--save", "a.npz")
    seed = re.search(r"--seed (\d+)", saved.stderr)[1]
    assert "that it printed" in train(*options, "--load", "a.npz", "--seed", 1).stderr
    assert train(*options, "--load", "a.npz", "--seed", seed).returncode == 0


def test_nobody_waits_for_a_local_server_that_has_ended():
    others = set(psutil.Process().children())
    with connect(local="grid-city") as env:
        env.reset()
        (server,) = set(psutil.Process().children()) - others
        server.kill()
        eventually(lambda: server.status() == psutil.STATUS_ZOMBIE)
        with pytest.raises(ServerError, match="The local server has ended"):
            env.reset(seed=1)
