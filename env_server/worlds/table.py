"""Transition tables: any world as one row per outcome."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from env_server.worlds.rounded import EXACT, rounding_explains
from env_server.worlds.world import DEFAULT_DISCOUNT, World, check_size, own_numbers, starting_in
from mdp_core.errors import UserError
from mdp_core.formats.notes import listed
from mdp_core.formats.spellings import comparable, quoted
from mdp_core.formats.table_values import YES, Numbers, flags, numbered
from mdp_core.formats.tables import Table, read_table, write_table
from mdp_core.formats.unused_columns import CHANCES, DISCOUNTS, ENDINGS, PAYMENTS, WEIGHTS, check_unused_columns, words
from mdp_core.mdp import MDP, row_entries
from mdp_core.support.arrays import Bools, Floats, Ints

COLUMNS = {
    "state": ("from", "from_state", "state_from", "current_state", "idstatefrom"),
    "action": ("idaction",),
    "next_state": ("next", "to", "to_state", "state_to", "new_state", "successor", "idstateto"),
    "probability": ("prob", "p"),
    "reward": (),
    "terminated": ("terminal", "terminates", "done", "is_terminal", "is_terminated", "is_done"),
}
REQUIRED = ("state", "action", "next_state", "probability", "reward")
ENDING_REMEDY = "If it says that the episode ends, name it terminated."
REMEDIES = {
    words("truncated truncation timeout limit horizon steps"): "Give the step limit as --max-steps.",
    words("start starts initial init"): "Give the start as rows with the state 'start' and no action.",
    ENDINGS: ENDING_REMEDY,
    PAYMENTS: "Put all that a step pays into the reward, with a row for each amount if it is noisy.",
    words("std sd stdev sigma variance noise"): "Write a noisy reward as a row for each amount.",
    DISCOUNTS: "Give the discount as --discount.",
    CHANCES | WEIGHTS: "Put each outcome's whole chance into the probability.",
}


def read_world(path: Path, encoding: str | None = None) -> World:
    table = read_table(path, COLUMNS, REQUIRED, encoding)
    check_unused_columns(table, REMEDIES, for_yes_no=ENDING_REMEDY)
    numbers = Numbers(table, "probability", "reward")
    moves, starts = _split(table)
    states, (state, successor) = _in_own_order(moves, "state", "next_state")
    actions, (action,) = _in_own_order(moves, "action")
    check_size(path, len(states), len(actions))

    def pair(row: int) -> str:
        return f"state {states[state[row]]!r}, action {actions[action[row]]!r}"

    probability = _probabilities(moves, numbers, state * len(actions) + action, pair)
    reward = numbers.read(moves, "reward")
    has_rows = np.bincount(state, minlength=len(states)) > 0
    terminated, notes = _endings(moves, has_rows[successor], probability)
    shape = (len(states), len(actions))
    mdp = MDP.from_outcomes(
        state, action, successor, probability, reward, terminated, discount=DEFAULT_DISCOUNT, shape=shape
    )
    start = _start(starts, numbers, states, has_rows) if len(starts) else starting_in(state[0], len(states))
    first_action = np.zeros(len(states), np.int64)
    _, first_rows = np.unique(state, return_index=True)
    first_action[has_rows] = action[first_rows]
    return World(
        str(path), mdp, start, state_names=states, action_names=actions, first_action=first_action, notes=notes
    )


def _split(table: Table) -> tuple[Table, Table]:
    """The transitions, and the rows that give the start distribution."""
    state = table.columns["state"]
    without_action = (row for row, action in enumerate(table.columns["action"]) if not action)
    starts = [row for row in without_action if state[row].casefold() == "start"]
    if len(starts) == len(table):
        raise UserError(f"{table.path} has start rows but no transitions.")
    moves = np.delete(np.arange(len(table)), starts).tolist()
    return table.only(moves), table.only(starts)


def _in_own_order(table: Table, *columns: str) -> tuple[list[str], list[Ints]]:
    """Numbers names by their value if all are whole numbers, else as they first appear."""
    names, places = numbered(table, *columns)
    values = own_numbers(names)
    if values is None:
        return names, places
    order = values.argsort()
    rank = order.argsort()
    return [names[i] for i in order.tolist()], [rank[column] for column in places]


def _probabilities(table: Table, numbers: Numbers, group: Ints, describe: Callable[[int], str]) -> Floats:
    """Scales each group's probabilities to sum to 1, if rounding can explain why they do not."""
    chance = numbers.read(table, "probability")
    cells = table.columns["probability"]
    if (wrong := np.flatnonzero((chance < 0) | (chance > 1 + 1e-6))).size:
        raise table.error(wrong[0], f"the probability {cells[wrong[0]]} is not between 0 and 1.")
    total = np.bincount(group, chance)[group]
    off = defaultdict(list)
    for row in np.flatnonzero(np.abs(total - 1) > EXACT).tolist():
        off[group[row]].append(row)
    for rows in off.values():
        if not rounding_explains(total[rows[0]], [cells[row] for row in rows]):
            raise table.error(rows[0], f"the probabilities of {describe(rows[0])} sum to {total[rows[0]]:.10g}, not 1.")
    return chance / total


def _endings(moves: Table, has_rows: Bools, probability: Floats) -> tuple[Bools, tuple[str, ...]]:
    arrivals = moves.columns["next_state"]
    if "terminated" not in moves.columns:
        ends = list(dict.fromkeys(arrivals[row] for row in np.flatnonzero(~has_rows).tolist()))
        return ~has_rows, (f"Terminal, because they have no rows: {listed(ends)}",) if ends else ()
    terminated = flags(moves, "terminated")
    if (lost := np.flatnonzero(~has_rows & ~terminated & (probability > 0))).size:
        raise moves.error(
            lost[0],
            f"the next_state {arrivals[lost[0]]!r} has no rows, yet the episode goes on. "
            "Check its spelling, add its rows, or set terminated to true.",
        )
    return terminated, ()


def _start(starts: Table, numbers: Numbers, states: list[str], has_rows: Bools) -> Floats:
    _check_nothing_happens(starts, numbers)
    place_of = {states[state]: state for state in np.flatnonzero(has_rows).tolist()}
    names = starts.filled("next_state")
    for row, name in enumerate(names):
        if name not in place_of:
            alike = [quoted(state) for state in place_of if comparable(state) == comparable(name)]
            hint = f" Did you mean {alike[0]}?" if alike else ""
            raise starts.error(row, f"episodes start in {quoted(name)}, which has no rows.{hint}")
    chance = _probabilities(starts, numbers, np.zeros(len(starts), np.int64), lambda _: "the start rows")
    return np.bincount([place_of[name] for name in names], chance, len(states)).astype(float)


def _check_nothing_happens(starts: Table, numbers: Numbers) -> None:
    """A start row's reward or ending would be lost."""
    with_reward = [row for row, cell in enumerate(starts.columns["reward"]) if cell.strip("-–—")]
    happens = np.zeros(len(starts), bool)
    happens[with_reward] = numbers.read(starts.only(with_reward), "reward") != 0
    if "terminated" in starts.columns:
        happens |= [cell.casefold() in YES for cell in starts.columns["terminated"]]
    if happens.any():
        cause = "a start row cannot pay a reward or end the episode. Empty those cells, or give the row an action."
        raise starts.error(int(happens.argmax()), cause)


def write_world(world: World, path: Path) -> None:
    """Exports a world. The discount and the step limit are not part of a table."""
    starts = np.flatnonzero(world.start).tolist()
    start_rows = (("start", "", world.state_name(s), world.start[s].item(), "", "") for s in starts)
    write_table(path, list(COLUMNS), chain(start_rows, _outcome_rows(world)))


def _outcome_rows(world: World) -> Iterator[tuple[object, ...]]:
    mdp = world.mdp
    state, action, place = row_entries(mdp.begin, mdp.end)
    if world.first_action is not None:  # the action that stands in for missing ones must come first
        order = np.lexsort((action != world.first_action[state], state))
        state = state[order]
        action = action[order]
        place = place[order]
    columns = (state, action, *(c[place] for c in (mdp.successor, mdp.probability, mdp.reward, mdp.terminated)))
    for first in range(0, len(state), 100_000):
        for s, a, to, *rest in zip(*(c[first : first + 100_000].tolist() for c in columns), strict=True):
            yield world.state_name(s), world.action_name(a), world.state_name(to), *rest
