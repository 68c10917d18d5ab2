"""A local server that starts while the agent is loaded."""

import psutil
import pytest

from agent_client import UserError, train
from tests.support.helpers import agent_client, python, write

pytestmark = pytest.mark.slow

AGENT = """
import psutil
from agent_client import Agent

print("children:", len(psutil.Process().children()))

class Prints(Agent):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        print("made")
    def actuate(self, state):
        return 0
"""


def test_it_starts_before_a_users_agent_is_loaded_which_is_made_only_once():
    write("prints.py", AGENT)
    done = python("-m", "agent_client", "train", "--local", "forest", "--agent", "prints.py:Prints", "--episodes", 1)
    assert done.stdout.splitlines()[:2] == ["children: 1", "made"]
    assert done.stdout.count("made") == 1


def test_a_faulty_agent_leaves_no_server_behind():
    before = set(psutil.Process().children())
    with pytest.raises(UserError, match="no agent 'apd'"):
        train("apd", local="forest")
    assert "epsilon" in agent_client("train", "--local", "forest", "--set", "epsilon=2", fails=True)
    assert set(psutil.Process().children()) <= before
