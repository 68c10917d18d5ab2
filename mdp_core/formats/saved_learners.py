"""The files in which policies and learners are saved. States and actions are as agents see them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from mdp_core.errors import UserError
from mdp_core.formats import npz
from mdp_core.formats.files import read_bytes, replacing
from mdp_core.formats.tables import Table, read_table, write_table
from mdp_core.formats.unused_columns import CHANCES, WEIGHTS, check_unused_columns

FORMAT = 1
POLICY_COLUMNS = {"state": (), "action": (), "labels_id": ()}


class SavedLearner(NamedTuple):
    """What an agent has learned, with the name and settings that make that agent again."""

    agent: str
    settings: dict[str, Any]
    labels_id: str
    arrays: npz.Arrays
    """`states`, with the `policy` and `values` of each, and whatever else the agent needs to go on."""


class Policy(NamedTuple):
    """An action for each state, and the labels under which those numbers mean something."""

    actions: Mapping[int, int]
    labels_id: str = ""
    """Empty if unknown, as in a file that was typed."""


def save_learner(path: Path, learner: SavedLearner) -> None:
    header = {"format": FORMAT, "agent": learner.agent, "settings": learner.settings, "labels_id": learner.labels_id}
    with replacing(path) as file:
        file.write(npz.pack(header, learner.arrays))


def load_learner(path: Path) -> SavedLearner:
    try:
        header, arrays = npz.unpack(read_bytes(path, npz.MAX_BYTES))
        if header["format"] > FORMAT:
            raise UserError(f"{path} was saved by a newer blackbox-mdp. Upgrade to read it.")
        if not arrays["states"].shape == arrays["policy"].shape == arrays["values"].shape:
            raise ValueError("its arrays differ in length")
        return SavedLearner(str(header["agent"]), dict(header["settings"]), str(header["labels_id"]), arrays)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a saved learner, or is damaged: {error}") from None


def policy_of(learner: SavedLearner) -> Policy:
    states = learner.arrays["states"].tolist()
    actions = learner.arrays["policy"].tolist()
    return Policy(dict(zip(states, actions, strict=True)), learner.labels_id)


def write_policy(path: Path, policy: Policy) -> None:
    rows = ((state, action, policy.labels_id) for state, action in sorted(policy.actions.items()))
    write_table(path, list(POLICY_COLUMNS), rows)


def read_policy(path: Path, encoding: str | None = None) -> Policy:
    """Reads a table of `state` and `action`, or the policy of a saved learner."""
    if path.suffix.lower() == ".npz":
        return policy_of(load_learner(path))
    table = read_table(path, POLICY_COLUMNS, ("state", "action"), encoding)
    check_unused_columns(table, {CHANCES | WEIGHTS | {"epsilon"}: "A policy takes one certain action in each state."})
    actions: dict[int, int] = {}
    for row, cells in enumerate(zip(table.filled("state"), table.filled("action"), strict=True)):
        state, action = map(_whole_number, cells)
        if state is None or action is None:
            raise table.error(row, f"states and actions are the whole numbers that agents see, not {cells}.")
        if actions.setdefault(state, action) != action:
            raise table.error(row, f"state {state} already has the action {actions[state]}.")
    return Policy(actions, _labels_id(table))


def _whole_number(cell: str) -> int | None:
    """None also for 1.200, which could be 1 or 1200, and for 1.2E+03, which may have been rounded."""
    if plain := re.fullmatch(r"(\d{1,10})([.,]00?)?", cell):
        return int(plain[1])
    if re.fullmatch(r"\d(\.\d{1,30})?e\+0?\d", cell, re.IGNORECASE):  # as numpy.savetxt writes
        number = Decimal(cell)
        has_every_digit = len(number.as_tuple().digits) > number.adjusted()
        if has_every_digit and number == int(number):
            return int(number)
    return None


def _labels_id(table: Table) -> str:
    cells = table.columns.get("labels_id", [])
    ids = list(dict.fromkeys(filter(None, cells)))
    if len(ids) > 1:
        cause = f"the labels_id is {ids[1]!r}, but {ids[0]!r} above. All rows must be for one server's labels."
        raise table.error(cells.index(ids[1]), cause)
    return ids[0] if ids else ""


def check_labels(saved: str, current: str, what: object) -> None:
    if saved and saved != current:
        raise UserError(
            f"{what} was made for another world or other labels (labels_id {saved}, but this server has "
            f"{current}), so its states and actions mean nothing here. A server draws new labels each time it "
            "starts. To keep them, start it with the same world and the same --seed N each time. With --local, "
            "give the --seed that the training had, or that it printed when it saved."
        )
