"""A user's family in a round: what its Task tells, and the other files that it uses."""

import os
import sys
import time

import pytest

from tests.support.helpers import write

FAMILY = """from pathlib import Path
from env_server import from_table
IMPORT
def bandit(rng):
    is_first = rng.bit_generator.seed_seq.entropy == 0
    is_trial = rng.bit_generator.seed_seq.entropy < 100
    prize = 7 if is_first else PRIZE
    P = [[[(1, 1, 0, False)], [(1, 0, 0, True)]], [[(1, 0, 0, True)], [(1, 0, prize, True)]]]
    P[0][1] = [(1, 0, -rng.random(), True)]
    return from_table(P, max_steps=3)
"""
READS = 'int(Path(__file__).with_name("prize.txt").read_text())'
USES = {
    "module": ("prizes.py", "AMOUNT = {}", "import prizes", "prizes.AMOUNT"),
    "package": ("shop/prizes.py", "AMOUNT = {}", "from shop import prizes", "prizes.AMOUNT"),
    "late import": ("prizes.py", "AMOUNT = {}", "", '__import__("prizes").AMOUNT'),
    "data": ("prize.txt", "{}", "", READS),
    "data at the top": ("prize.txt", "{}", f"AMOUNT = {READS}", "AMOUNT"),
}
VARIED = """from env_server import from_table
def varied(rng):
    actions = int(rng.integers(2, 5))
    states = int(rng.choice([2, 300, 2000], p=[0.6, 0.3, 0.1]) if rng.bit_generator.seed_seq.entropy > 99 else 2)
    P = [[[(1, 1, 0, False)]] + [[(1, 0, 0, True)]] * (actions - 1)]
    P += [[[(1, 0, 0, True)], [(1, 0, 1 + rng.random(), True)]]] * (states - 1)
    return from_table(P, discount=rng.uniform(0.8, 0.99), max_steps=int(rng.integers(2, 50)))
"""


@pytest.fixture(autouse=True)
def without_fresh_processes(monkeypatch):
    monkeypatch.setattr("env_server.worlds.fresh_draw.HASH_SEEDS", ())
    monkeypatch.setattr("sys.path", list(sys.path))


def prize_of(room, who):
    return room.worlds(room.reset(who, round="final")).masked.mdp.reward.max()


def set_up(room, use):
    """Returns a function that sets the prize, on which the world of the seed 0 does not depend."""
    name, content, imports, prize = use
    (room.folder / name).parent.mkdir(exist_ok=True)
    write(room.folder / "own.py", FAMILY.replace("IMPORT", imports).replace("PRIZE", prize))
    room.edit_round("final", world="own.py:bandit")
    return lambda amount: write(room.folder / name, content.format(amount))


def test_every_entrant_is_told_the_same_whatever_the_family_draws(room):
    write(room.folder / "own.py", VARIED)
    room.edit_round("practice", world="own.py:varied", lanes=1)
    told = [room.reset("s0") for _ in range(30)] + [room.serve().reset("s1", task_only=True)]
    assert len({(task.action_count, task.discount, task.max_steps, task.state_bound) for task in told}) == 1
    assert told[0].action_count == 4


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_an_edit_of_another_file_counts_before_the_seal_and_stops_new_runs_after_it(room, use):
    set_prize = set_up(room, use)
    set_prize(5)
    room.reset("s0", round="final", task_only=True)
    set_prize(6)
    assert prize_of(room, "s0") == 6
    set_prize(9)
    assert f"depend on {use[0]}" in room.attempt("status").stderr
    assert "fault" in room.refusal("s1")
    assert "fault" in room.serve().refusal("s1")
    assert prize_of(room, "s0") == 6
    set_prize(6)
    assert prize_of(room, "s1") == 6
    assert "depend on" not in room.attempt("status").stderr


def test_an_edit_of_a_file_that_no_trial_needed_stops_new_runs_too(room):
    set_prize = set_up(room, ("prize.txt", "{}", "", f"7 if is_trial else {READS}"))
    path = set_prize(6)
    os.utime(path, (0, 0))
    room.edit_round("practice", world="own.py:bandit")
    assert room.worlds(room.reset("s0")).masked.mdp.reward.max() == 6
    os.utime(set_prize(9), (0, time.time() + 5))
    assert "fault" in room.refusal("s1", "practice")
