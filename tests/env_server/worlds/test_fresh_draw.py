import pytest

from env_server.contest.runs.listing import open_listed
from mdp_core.errors import UserError
from tests.support.helpers import write

pytestmark = pytest.mark.slow

ROOMS = """import random
from env_server import from_table
PRIZE = 1
def rooms(rng):
    print("drawing")
    chances = {name: rng.random() for name in sorted(set("abcdefghij"))}
    P = {name: [[(p, "a", PRIZE, True), (1 - p, "b", 0, True)]] for name, p in chances.items()}
    return from_table(P, start="c")
"""


def test_a_round_takes_a_family_that_is_the_same_in_every_process(tmp_path):
    write(tmp_path / "own.py", ROOMS)
    assert open_listed("own.py:rooms", tmp_path, 1000).source.is_family


@pytest.mark.parametrize(("old", "new"), [("sorted", "list"), ("PRIZE = 1", "PRIZE = random.random()")])
def test_a_round_refuses_a_family_that_a_restart_would_change(tmp_path, old, new):
    write(tmp_path / "own.py", ROOMS.replace(old, new))
    with pytest.raises(UserError, match="gives another world for the same seed"):
        open_listed("own.py:rooms", tmp_path, 1000)
