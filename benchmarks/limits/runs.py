"""The rows on the commands that play: `score`, `compare` and `watch`."""

from pathlib import Path

from benchmarks.limits.trial import CLIENT, SERVER, Command, Row

SCORE = (*CLIENT, "score", "--agent", "random", "--seed", 0)
COMPARE = (*SERVER, "compare", "--agent", "random", "--workers", 1)
WATCH = (*SERVER, "watch", "--no-open", "--seed", 0)
SHARING_AGENT = """import numpy as np
from agent_client import Agent
class Sharing(Agent):
    visits = np.zeros({entries}, np.uint8)
    def actuate(self, state):
        self.visits[0] = self.visits[0] % 3 + 1
        return int(self.visits[0])
"""


def _shared_table(size: int) -> Command:
    Path("sharing.py").write_text(SHARING_AGENT.format(entries=size // 16))
    return (
        *CLIENT,
        "train",
        "--local",
        "grid-city",
        "--agent",
        "sharing.py:Sharing",
        "--repeats",
        16,
        "--episodes",
        20,
    )


def _score_steps(steps: int) -> Command:
    return (*SCORE, "--world", "stock", "--max-steps", 50, "--lanes", 1_000, "--episodes", -(-steps // 50_000))


def _score_outcomes(outcomes: int) -> Command:
    world = f"garnet:states={-(-outcomes // 4_000)},branching=10"
    return (*SCORE, "--world", world, "--max-steps", 20, "--lanes", 100, "--episodes", 10)


def _drawn_outcomes(outcomes: int) -> Command:
    world = "garnet:states=2500,branching=10"
    return (*COMPARE, "--world", world, "--max-steps", 10, "--episodes", 1, "--repeats", -(-outcomes // 100_000))


ROWS = {
    "score-lanes": Row(1_024, lambda lanes: (*SCORE, "--lanes", lanes, "--debrief", "debrief.html"), "x<=1024"),
    "score-episodes": Row(
        20_000, lambda count: (*SCORE, "--world", "deep-sea:size=4", "--lanes", 16, "--episodes", count), "x<=20000"
    ),
    "score-steps": Row(50_000_000, _score_steps, "50,000,000 for"),
    "score-outcomes": Row(10_000_000, _score_outcomes, "10,000,000 outcomes"),
    "compare-drawn": Row(100_000_000, _drawn_outcomes, "too large to draw"),
    "compare-episodes": Row(
        20_000_000,
        lambda count: (
            *COMPARE,
            "--world",
            "deep-sea:size=4,seed=0",
            "--repeats",
            2_000,
            "--episodes",
            -(-count // 2_000),
        ),
        "20,000,000",
    ),
    "shared-table": Row(128 * 2**20, _shared_table, "too large", slack=2**20),
    "watch-states": Row(
        10_000,
        lambda states: (*WATCH, f"garnet:states={states},branching=5", "--episodes", 50),
        "up to 10,000 states",
    ),
    "watch-episodes": Row(
        100_000, lambda count: (*WATCH, "deep-sea:size=1", "--agent", "q-learning", "--episodes", count), "to 100,000"
    ),
}
