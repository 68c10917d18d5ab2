"""Our parsers, fed damaged copies of good input: a result or a UserError, and never anything else."""

import json
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agent_client.passive import learn_passively
from agent_client.trials import read_trials
from env_server import load_world
from env_server.contest.folder.settings import read_settings
from env_server.contest.people.class_list import read_roster
from env_server.homework.handout import carried_settings, handout, settings_block
from env_server.homework.settings import HomeworkSettings
from mdp_core.errors import UserError
from mdp_core.formats.saved_learners import read_policy
from mdp_core.protocol.ticket import Ticket
from tests.env_server.worlds.test_grid import GRID
from tests.mdp_core.formats.test_tables import CLEAN
from tests.support.fuzzing import attempts, damaged_value
from tests.support.helpers import DATA, ROOT, write

WORDS = [
    "nan",
    "inf",
    "-1",
    "0",
    "1e400",
    "9" * 5000,
    "1/0",
    "%",
    '"',
    "\n",
    ",",
    ";",
    "\0",
    "start",
    "[",
    "=",
    "٣",
    "²",
    "\ufeff",
    "true",
    "1,5",
    "{}",
    "S",
    "#",
    "1e-320",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(WORDS) | st.text(max_size=3)), min_size=1, max_size=3
)
fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 250)), suppress_health_check=[HealthCheck.function_scoped_fixture]
)

SETTINGS = """address = "localhost:1"
[rounds.final]
world = "city"
lanes = 2
episodes = 3
opens = 2027-01-01T10:00:00Z
closes = 2027-01-02T10:00:00Z
"""
JUDGED = """address = "localhost:1"
[rounds.homework]
world = ["maze", "river:size=5"]
lanes = 2
episodes = 3
[rounds.homework.judging]
parts = { contest = 30, adp_agent = 1.5 }
floor = 15
packages = ["scipy"]
run_commands = true
memory_mb = 500
"""
P_TABLE = """{"discount": 0.9, "start": {"0": 1}, "max_steps": 5,
"P": {"0": {"go": [[0.5, 1, 2, false], [0.5, 0, -1, false]]}, "1": [[[1, "end", 1, true]]]}}
"""
HOLDER = Ticket("example.edu:1", "abc", True)
TICKET = HOLDER.encode()


def windows(path):
    found = read_settings(path.parent)
    return [found.window(name) for name in found.rounds]


def handouts(path):
    found = read_settings(path.parent)
    return [handout(found.rules(name).homework) for name in found.rounds if found.rules(name).judging]


READERS = {
    "world.csv": (CLEAN, lambda path: load_world(path).solve()),
    "world.toml": (GRID, lambda path: load_world(path).solve()),
    "world.json": (P_TABLE, lambda path: load_world(path).solve()),
    "trials.csv": ((ROOT / "examples/trials.csv").read_text(), lambda path: learn_passively(read_trials(path), 1)),
    "roster.csv": ((DATA / "rosters/canvas.csv").read_text("utf-8"), read_roster),
    "policy.csv": ("state,action\n1,2\n30,0\n", read_policy),
    "contest.toml": (SETTINGS, windows),
    "judged/contest.toml": (JUDGED, handouts),
    "my_agent.py": (settings_block(HomeworkSettings()), lambda path: carried_settings(path.read_text("utf-8"), path)),
    "spec.txt": ("city:size=6,slip=0.1,seed=3", lambda path: load_world(path.read_text("utf-8"))),
    "ticket.txt": (TICKET, lambda path: Ticket.decode(path.read_text("utf-8"))),
}


def damaged(text, changes):
    for where, length, insert in changes:
        at = int(where * len(text))
        text = text[:at] + insert + text[at + length :]
    return text


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_damaged_text_is_read_or_refused(name):
    good, read = READERS[name]
    Path(name).parent.mkdir(exist_ok=True)
    assert read(write(name, good)) is not None
    verdicts = set()

    @fuzz
    @given(changes=edits)
    @example(changes=[(1.0, 0, "\n")])  # harmless in every format
    def attempt(changes):
        path = write(name, damaged(good, changes))
        before = path.read_bytes()
        try:
            read(path)
            verdicts.add("read")
        except UserError:
            verdicts.add("refused")
        assert path.read_bytes() == before

    attempt()
    assert verdicts == {"read", "refused"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["world.csv", "world.toml", "roster.csv", "policy.npz"])
@fuzz
@given(mark=st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe"]), data=st.binary(max_size=200))
def test_arbitrary_bytes_are_refused(name, mark, data):
    Path(name).write_bytes(mark + data)
    with pytest.raises(UserError, match=name):
        READERS[name.replace("npz", "csv")][1](Path(name))


@pytest.mark.slow
def test_valid_json_with_a_damaged_part_is_read_or_refused():
    ring = {"P": [[[[0.5, 1, 2, False], [0.5, 0, 0, False]]], [[[1, 2, 1, True]]]], "start": [0.5, 0.5]}
    pairs = {"(0, 1)": {"up": [[1, [0, 1], 1, False]], "Down": [[1, [1, 1], 1, True]]}}
    verdicts = set()
    for rng in attempts(400):
        content = damaged_value(rng, rng.choice([json.loads(P_TABLE), ring, pairs]))
        try:
            world = load_world(write("world.json", json.dumps(content)))
            assert np.isfinite(world.solve().values).all(), content
            assert "".join([*world.state_names, *world.action_names]).encode()
            verdicts.add("read")
        except UserError:
            verdicts.add("refused")
    assert verdicts == {"read", "refused"}


@fuzz
@given(changes=edits)
def test_a_damaged_ticket_never_reads_as_another(changes):
    assert Ticket.decode(TICKET) == HOLDER
    with suppress(UserError):
        assert Ticket.decode(damaged(TICKET, changes)) == HOLDER


@fuzz
@given(width=st.integers(5, 80), line_start=st.sampled_from(["", " ", "> "]))
def test_a_ticket_that_an_email_has_wrapped_is_still_read(width, line_start):
    lines = [line_start + TICKET[at : at + width] for at in range(0, len(TICKET), width)]
    assert Ticket.decode("\r\n".join(lines)) == HOLDER
