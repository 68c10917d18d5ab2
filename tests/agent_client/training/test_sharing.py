"""Agents that keep their tables where all instances of the class would share them."""

from pathlib import Path
from string import Template

import pytest

from agent_client import UserError, play, train
from agent_client.training.sharing import separation
from tests.support.classroom import Classroom
from tests.support.helpers import write

pytestmark = pytest.mark.slow

LEARNER = Template("""
import functools, logging, math, threading
from collections import defaultdict
import numpy as np
from agent_client import Agent

def new_table():
    return defaultdict(lambda: [0.0] * 4)

$module

class Mine(Agent):
    $body

    def __init__(self, task, rng$arguments):
        super().__init__(task, rng)
        $init

    def actuate(self, state):
        row = $table[state]
        return self.rng.integers(4) if self.rng.random() < 0.2 else int(np.argmax(row))

    def percept(self, state, action, reward, next_state, terminated):
        $percept
        target = reward + (0 if terminated else 0.9 * max($table[next_state]))
        $table[state][action] += 0.5 * (target - $table[state][action])
""")
SOUND = {"module": "", "body": "", "arguments": "", "init": "self.q = new_table()", "table": "self.q", "percept": ""}
HOLDER = "class Holder:\n    def __init__(self, rows=new_table()):\n        self.rows = rows"
CLOSURE = "def enclose():\n    rows = new_table()\n    return lambda: rows\nget = enclose()"
LAZY = "def get():\n    global Q\n    if Q is None:\n        Q = new_table()\n    return Q\nQ = None"
LATE = "def get():\n    if not hasattr(Mine, 'q'):\n        Mine.q = new_table()\n    return Mine.q"
SLIPS = [
    ("the class attribute Mine.q", {"body": "q = new_table()", "init": ""}),
    ("the class attribute Mine.q", {"body": "q = np.zeros((1024, 4))", "init": ""}),
    ("the class attribute Mine.q", {"init": "Mine.q = new_table()"}),
    ("the class attribute Mine.q", {"module": LATE, "init": "", "table": "get()"}),
    ("the class attribute Store.q", {"module": "class Store:\n    q = new_table()", "table": "Store.q"}),
    ("the global variable Q", {"module": "Q = new_table()", "table": "Q"}),
    ("the global variable Q", {"module": "Q = new_table()", "init": "self.q = (Q,)", "table": "self.q[0]"}),
    ("the global variable Q", {"module": LAZY, "table": "get()"}),
    ("the global variable rows", {"module": "import neighbour", "table": "neighbour.rows"}),
    ("the default argument q of Mine.__init__", {"arguments": ", q=new_table()", "init": "self.q = q"}),
    ("the default argument q of Mine.__init__", {"arguments": ", *, q=new_table()", "init": "self.q = q"}),
    ("the default argument rows of Holder", {"module": HOLDER, "init": "self.h = Holder()", "table": "self.h.rows"}),
    ("the variable rows from outside", {"module": CLOSURE, "table": "get()"}),
    ("the object in self.q", {"module": "one = functools.cache(new_table)", "init": "self.q = one()"}),
]
HARMLESS = [
    {"module": "MOVES = [[0, 1], [1, 0]]", "body": "SIZES = np.array([1, np.nan])", "percept": "MOVES[0], self.SIZES"},
    {"module": f"MOVES = [1]\n{HOLDER}", "init": "self.h = Holder([MOVES, new_table()])", "table": "self.h.rows[1]"},
    {"body": "roots = {}", "percept": "self.roots.setdefault(state, math.sqrt(state))"},
    {"body": "steps = 0", "percept": "self.steps += 1; self.steps % 2"},
    {"body": "made = 0", "init": "self.q = new_table(); Mine.made += 1; self.number = Mine.made"},
    {"module": "KIT = [threading.Lock(), logging.getLogger(), np.random.default_rng()]", "percept": "KIT[2].random()"},
    {"module": "class Odd:\n    def __deepcopy__(self, memo): 1 / 0\nODD = Odd()", "percept": "str(ODD)"},
]


def agent(**parts):
    write("neighbour.py", "from collections import defaultdict\nrows = defaultdict(lambda: [0.0] * 4)")
    return f"{write('mine.py', LEARNER.substitute(SOUND | parts))}:Mine"


def trained(server, **parts):
    return train(agent(**parts), server.address, episodes=6, repeats=3, seed=1)


@pytest.mark.parametrize(("title", "parts"), SLIPS)
def test_a_shared_table_is_named_and_gains_nothing(grid_city, caplog, title, parts):
    sound = trained(grid_city)
    assert trained(grid_city, **parts).returns == sound.returns
    (note,) = caplog.messages
    assert f"Mine changes {title}" in note
    assert " and " not in note


@pytest.mark.parametrize("parts", HARMLESS)
def test_constants_and_caches_work_and_are_not_named(grid_city, caplog, parts):
    assert trained(grid_city, **parts).returns == trained(grid_city).returns
    assert not caplog.messages


def test_a_number_in_the_class_is_counted_for_each_learner(grid_city, caplog):
    result = trained(grid_city, body="steps = 0", percept="Mine.steps += 1; self.counted = Mine.steps")
    assert sum(learner.counted for learner in result.agents) == result.steps
    assert "the class attribute Mine.steps" in caplog.text


def test_a_buffer_that_only_grows_is_named(grid_city, caplog):
    result = trained(grid_city, body="buffer = []", percept="self.buffer.append(state); self.size = len(self.buffer)")
    assert sum(learner.size for learner in result.agents) == result.steps
    assert "the class attribute Mine.buffer" in caplog.text


def test_logs_and_tallies_still_get_every_lanes_steps(grid_city, caplog):
    body = "log = []; steps = 0; visits = defaultdict(int)"
    result = trained(grid_city, body=body, percept="self.log.append(state); Mine.steps += 1; self.visits[state] += 1")
    kind = type(result.agent)
    assert len(kind.log) == kind.steps == sum(kind.visits.values()) == result.steps
    assert not caplog.messages


def test_a_library_that_is_installed_beside_the_agent_is_left_alone(grid_city, caplog):
    Path("counting_library").mkdir()
    Path("counting_library-1.0.dist-info").mkdir()
    write("counting_library/__init__.py", "calls = 0\ndef count():\n    global calls\n    calls += 1\n    return calls")
    result = trained(grid_city, module="from counting_library import count", percept="self.counted = count()")
    assert max(learner.counted for learner in result.agents) == result.steps
    assert not caplog.messages


def test_what_is_too_large_to_copy_may_be_read_but_not_changed(grid_city, monkeypatch):
    monkeypatch.setattr(separation, "MAX_COPIED_MB", 0.001)
    assert trained(grid_city, body="big = np.zeros(1000)", percept="self.big[0]").steps
    with pytest.raises(UserError, match=r"class attribute Mine\.q, which .* It is too large"):
        trained(grid_city, body="q = np.zeros((1024, 4))", init="")


def test_a_contest_run_is_not_spoilt_even_if_it_is_resumed(caplog):
    def interrupt(training, step):
        if training.steps > 20:
            raise KeyboardInterrupt

    with Classroom().open().serve() as room:
        ticket = room.tickets["s0"]
        with pytest.raises(KeyboardInterrupt):
            play(agent(), ticket, "final", watchers=[interrupt])
        play(agent(body="q = new_table()", init=""), ticket, "final")
    (note,) = caplog.messages  # and none that it would have chosen otherwise than the sound agent did
    assert "the class attribute Mine.q" in note
