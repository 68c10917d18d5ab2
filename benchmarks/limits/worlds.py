"""The rows on worlds and on the files that hold them."""

import json
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

import openpyxl  # type: ignore[import-untyped]

from benchmarks.limits.submissions import zipped
from benchmarks.limits.trial import CLIENT, SERVER, Command, Row

SOLVE = (*SERVER, "solve")
TOO_MANY_STATES = "The limits are 4,000,000 states"
WORKBOOK_ROW_BYTES = 500  # so that the limit is reached within the rows that a sheet can have
RING = """import numpy as np
from scipy import sparse
import env_server
n = {states}
moves = sparse.csr_matrix((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
env_server.{call}.solve()
"""
GYM_RING = """import gymnasium
class Ring(gymnasium.Env):
    def __init__(self, n):
        self.observation_space = gymnasium.spaces.Discrete(n)
        self.action_space = gymnasium.spaces.Discrete(1)
        self.P = [[[(1, (s + 1) % n, s % 2, False)]] for s in range(n)]
        self.initial_state_distrib = [1] + [0] * (n - 1)
gymnasium.register("Ring-v0", Ring, disable_env_checker=True)
"""
FAMILY = "from env_server import from_table\ndef lock(rng): return from_table([[[(1, 0, rng.random(), False)]]])\n"


def _solving(name: str, text: str) -> Command:
    Path(name).write_text(text)
    return (*SOLVE, name)


def _built_in(spec: str, limit: int, tenth: int | None = None) -> Row:
    return Row(limit, lambda size: (*SOLVE, spec.format(size)), f"less than or equal to {limit}", tenth=tenth)


def _json_world(size: int) -> Command:
    states = size // 245  # each takes a little less
    table = {
        s: [[[0.75, (s + a) % states, -0.04, False], [0.25, s // 2, 1, False]] for a in range(4)] for s in range(states)
    }
    return _solving("world.json", json.dumps({"P": table, "discount": 0.9}).ljust(size))


def _arrays(call: str) -> Callable[[int], Command]:
    return lambda states: (sys.executable, "-c", RING.format(states=states, call=call))


def _gym_world(states: int) -> Command:
    Path("ring.py").write_text(GYM_RING)
    return (*SOLVE, f"gym:ring:Ring-v0:n={states}", "--discount", 0.9)


def _family_file(size: int) -> Command:
    Path("lock.py").write_text((FAMILY + "x = 1\n" * ((size - len(FAMILY)) // 6)).ljust(size, "\n"))
    return (*SOLVE, "lock.py:lock")


def _grid(states: int) -> Command:
    rows = -(-states // 2_000)
    cells = "S" + "\n".join(["." * 2_000] * rows)[1:-1] + "1"
    return _solving("grid.toml", f'step_reward = -0.01\nslip = 0.1\nmap = """\n{cells}\n"""')


def _table(rows: int) -> Command:
    states = -(-rows // 4)
    lines = (f"{n // 4},{n % 4},{n * 7919 % states},1,{n % 3}\n" for n in range(rows))
    return _solving("world.csv", "state,action,next_state,probability,reward\n" + "".join(lines))


def _workbook(size: int) -> Command:
    """Its rows are written as text, since openpyxl would take minutes."""
    book = openpyxl.Workbook()
    book.worksheets[0].append(["state", "action", "next_state", "probability", "reward"])
    book.save("header.xlsx")
    row = "<row>" + "<c><v>{}</v></c>" * 5 + "</row>"
    count = size // WORKBOOK_ROW_BYTES
    rows = (row.format(n // 4, n % 4, n // 8, 1, n % 3).ljust(WORKBOOK_ROW_BYTES) for n in range(count))
    ending = f"{''.join(rows)}</sheetData>".encode()
    with zipfile.ZipFile("header.xlsx") as header:
        files = [(name, header.read(name).replace(b"</sheetData>", ending)) for name in header.namelist()]
    Path("world.xlsx").write_bytes(zipped(files, zipfile.ZIP_DEFLATED))
    return (*SOLVE, "world.xlsx")


def _trials(pairs: int) -> Command:
    states = -(-pairs // 10_000)
    lines = (f"{n},{n % (states - 1)},{n},1,end\n" for n in range(10_000))
    Path("trials.csv").write_text("trial,state,action,reward,next_state\n" + "".join(lines))
    return (*CLIENT, "passive", "trials.csv")


def _garnet(outcomes_of_a_state: int, settings: str, *options: object) -> Callable[[int], Command]:
    return lambda outcomes: (*SOLVE, f"garnet:states={-(-outcomes // outcomes_of_a_state)},{settings}", *options)


ROWS = {
    "grid-states": Row(4_000_000, _grid, TOO_MANY_STATES),
    "trials-pairs": Row(20_000_000, _trials, "over 20,000,000"),
    "table-rows": Row(5_000_000, _table, "5,000,000 rows"),
    "workbook": Row(500_000_000, _workbook, "500,000,000 bytes", slack=100_000),
    "garnet": Row(50_000_000, _garnet(40, "branching=10"), "50,000,000"),
    "noise-reward": Row(50_000_000, _garnet(320, "branching=10", "--reward-noise", 1), "50,000,000"),
    "noise-action": Row(
        50_000_000,
        _garnet(1000, "actions=10,branching=10", "--action-noise", 0.1),
        "50,000,000",
        slack=100_000,
        memory_gb=8,
    ),
    "json-bytes": Row(100_000_000, _json_world, "100,000,000 bytes"),
    "arrays-pymdptoolbox": Row(
        4_000_000, _arrays("from_pymdptoolbox([moves] * 4, np.arange(n), 0.9)"), TOO_MANY_STATES
    ),
    "arrays-quantecon": Row(
        4_000_000, _arrays("from_quantecon(np.arange(n), moves, 0.9, np.arange(n), np.zeros(n, int))"), TOO_MANY_STATES
    ),
    "gym-states": Row(4_000_000, _gym_world, TOO_MANY_STATES, memory_gb=8),
    "family-file": Row(1_000_000, _family_file, "1,000,000 bytes"),
    "family-city": _built_in("city:size={}", 30, tenth=9),
    "family-maze": _built_in("maze:keys=5,size={}", 20, tenth=7),
    "family-river": _built_in("river:size={}", 1_000),
    "family-deep-sea": _built_in("deep-sea:size={}", 2_000, tenth=632),
    "family-noisy-sea": _built_in("noisy-sea:size={}", 200, tenth=63),
    "family-shortcut": _built_in("shortcut:legs={}", 100),
    "family-stock": _built_in("stock:capacity={}", 1_000),
    "family-machine": _built_in("machine:levels={}", 1_000),
    "forest": _built_in("forest:ages={}", 1_000_000),
    "river-swim": _built_in("river-swim:length={}", 100_000),
}
