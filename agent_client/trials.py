"""Recorded trials: reading and writing them."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdp_core.errors import UserError
from mdp_core.formats.spellings import plain_heading
from mdp_core.formats.table_values import Numbers, flags, numbered
from mdp_core.formats.tables import Table, read_table, write_table
from mdp_core.formats.unused_columns import (
    DISCOUNTS,
    ENDINGS,
    PAYMENTS,
    WEIGHTS,
    check_unused_columns,
    is_harmless,
    unused_column_error,
    words,
)
from mdp_core.protocol.steps import IDLE, TERMINATED, TRUNCATED, History
from mdp_core.support.arrays import Bools, Ints

COLUMNS = {
    "trial": ("episode",),
    "state": (),
    "action": (),
    "reward": (),
    "next_state": ("next",),
    "terminated": ("terminal", "terminates", "is_terminal", "is_terminated"),
    "truncated": ("is_truncated", "timeout", "TimeLimit.truncated"),
    "done": ("is_done", "dones"),  # terminated or truncated, as in the old Gym
    "step": ("t", "time_step"),
}
STAND_INS = {
    "trial": ("episode_id", "trial_id"),
    "state": ("obs", "observation", "observations", "states", "current_state"),
    "action": ("act", "actions"),
    "reward": ("rew", "rewards"),
    "next_state": (
        "next_obs",
        "obs_next",
        "new_obs",
        "next_observation",
        "next_observations",
        "next_states",
        "new_state",
    ),
    "terminated": ("terminals", "terminations"),
    "truncated": ("timeouts", "truncations"),
}
"""Loggers' headings. A log that has both `state` and `obs` is read by its `state`."""
REQUIRED = ("trial", "state", "action", "reward", "next_state")
ENDING_COLUMNS = ("terminated", "truncated", "done")
ENDING_REMEDY = "If it says how a trial ends, name it terminated, truncated or done."
REMEDIES = {
    ENDINGS: ENDING_REMEDY,
    PAYMENTS: "Put all that a step pays into the reward.",
    DISCOUNTS: "Give the discount as --discount.",
    WEIGHTS: "Each row counts once, so repeat a trial to give it more weight.",
}
DERIVED = words("total cumulative cum sum return mean average visit visits explored exploring greedy random")
"""Words in the headings of what a logger works out from the steps, or knows about the agent."""
SOURCES = words("run seed lane env worker agent session student subject participant animal player user block day")
CUT_SHORT = re.compile(r"truncat|timed?.?out|time.?limit|max.?steps|cut.?(off|short)", re.IGNORECASE)
MAX_PAIRS = 20_000_000

Percept = tuple[int, int, float, int, bool]


class Trials(NamedTuple):
    """Recorded episodes, with the names of their states and actions."""

    states: list[str]
    actions: list[str]
    trials: list[list[Percept]]
    """The arguments of `percept`, with states and actions as places in the two lists."""


class TrialRecorder:
    """Watches a training, and keeps each episode once it has ended."""

    def __init__(self) -> None:
        self._under_way: dict[int, list[Percept]] = defaultdict(list)
        self._ended: list[list[Percept]] = []

    def __call__(self, step: History) -> None:
        lanes = zip(*(column.tolist() for column in step), strict=True)
        for lane, (state, action, next_state, reward, outcome) in enumerate(lanes):
            if outcome != IDLE:
                self._under_way[lane].append((state, action, reward, next_state, outcome == TRUNCATED))
            if outcome in (TERMINATED, TRUNCATED):
                self._ended.append(self._under_way.pop(lane))

    def write(self, path: Path) -> None:
        rows = ((number, *step) for number, trial in enumerate(self._ended, 1) for step in trial)
        write_table(path, [*REQUIRED, "truncated"], rows)


def read_trials(path: Path, encoding: str | None = None) -> Trials:
    """Reads a table with one row for each step."""
    table = read_table(path, COLUMNS, REQUIRED, encoding, first_of_several=["step"], stand_ins=STAND_INS)
    _check_no_other_ending(table)
    check_unused_columns(table, REMEDIES, for_yes_no=ENDING_REMEDY, harmless=DERIVED)
    states, (state, next_state) = numbered(table, "state", "next_state")
    actions, (action,) = numbered(table, "action")
    if len(states) * len(actions) > MAX_PAIRS:
        raise UserError(f"{path}: {len(states):,} states × {len(actions):,} actions is over {MAX_PAIRS:,}.")
    reward = Numbers(table, "reward").read(table, "reward")

    order, is_last = _in_order(table)
    _check_one_source(table, order, is_last)
    _check_joined(table, order, is_last, state, next_state)
    terminated = _terminated(table, order, is_last)
    columns = (state[order], action[order], reward[order], next_state[order], terminated)
    steps = list(zip(*(column.tolist() for column in columns), strict=True))
    ends = (np.flatnonzero(is_last) + 1).tolist()
    return Trials(states, actions, [steps[begin:end] for begin, end in pairwise([0, *ends])])


def _check_no_other_ending(table: Table) -> None:
    """A column such as `outcome` or `info` may be all that tells which trials were only cut short."""
    if any(table.columns.get("terminated", ())) or any(table.columns.get("truncated", ())):
        return
    for column in table.unused:
        is_mask = plain_heading(column.heading) in ("mask", "masks")  # 1 where the episode goes on
        if not is_harmless(column) and (is_mask or any(map(CUT_SHORT.search, set(column.cells)))):
            raise unused_column_error(table, column, "Mark the trials that were cut short in a column truncated.")


def _in_order(table: Table) -> tuple[Ints, Bools]:
    """The rows trial by trial, since trials may be interleaved, and whether each of them ends its trial."""
    _, (trial,) = numbered(table, "trial")
    step = _step_numbers(table)
    order = np.lexsort((step, trial))
    is_last = np.append(np.diff(trial[order]) > 0, True)
    if (repeats := np.flatnonzero((np.diff(step[order]) == 0) & ~is_last[:-1])).size:
        earlier = table.lines[order[repeats[0]]]
        cause = f"this trial already has this step, on line {earlier}. Delete one, or give each trial its own number."
        raise table.error(order[repeats[0] + 1], cause)
    return order, is_last


def _step_numbers(table: Table) -> Ints:
    """The `step` column if it holds whole numbers, or else the order of the rows."""
    digits = [cell.removesuffix(".0") for cell in table.columns.get("step", [""])]
    if all(text.isdecimal() and len(text) < 19 for text in digits):
        return np.array(list(map(int, digits)))
    return np.arange(len(table))


def _check_one_source(table: Table, order: Ints, is_last: Bools) -> None:
    """Trial 1 of one run and trial 1 of another must not be read as a single trial."""
    for column in table.unused:
        if plain_heading(column.heading).removesuffix("id") in SOURCES:
            cells = np.array(column.cells, object)[order]
            if ((cells[:-1] != cells[1:]) & ~is_last[:-1]).any():
                raise unused_column_error(table, column, "It changes within a trial: give each trial its own number.")


def _check_joined(table: Table, order: Ints, is_last: Bools, state: Ints, next_state: Ints) -> None:
    """Each step must start where the one before it ended."""
    gaps = np.flatnonzero((next_state[order[:-1]] != state[order[1:]]) & ~is_last[:-1])
    if gaps.size:
        row = order[gaps[0] + 1]
        ended_in = table.columns["next_state"][order[gaps[0]]]
        raise table.error(
            row,
            f"this step starts in {table.columns['state'][row]!r}, but the trial's previous step ended in "
            f"{ended_in!r}. Check the spelling, the trial number and the order of the rows.",
        )


def _terminated(table: Table, order: Ints, is_last: Bools) -> Bools:
    """Whether each step reaches a terminal state, as opposed to going on or being the last one recorded."""
    marks = {name: flags(table, name)[order] for name in ENDING_COLUMNS if any(table.columns.get(name, ()))}
    for name, marked in marks.items():
        too_early = marked & ~is_last
        if name == "truncated":  # which may be marked on all of a trial's rows
            too_early &= ~np.roll(marked, -1)
        if too_early.any():
            raise table.error(order[too_early.argmax()], f"the trial is marked as {name} here, but goes on.")
    if "terminated" not in marks:
        return marks.get("done", is_last) & ~marks.get("truncated", np.zeros_like(is_last))
    contradicted = marks["terminated"] & ~marks.get("done", is_last)
    if contradicted.any():
        raise table.error(order[contradicted.argmax()], "the trial is marked as terminated, but not as done.")
    return marks["terminated"]
