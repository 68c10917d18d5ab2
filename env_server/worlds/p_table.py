"""Worlds in Gymnasium's layout, from Python or from a JSON file. Neither needs Gymnasium."""

import json
import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from env_server.worlds.rounded import EXACT, rounding_explains
from env_server.worlds.world import DEFAULT_DISCOUNT, DEFAULT_MAX_STEPS, World, check_size, starting_in
from mdp_core.errors import UserError
from mdp_core.formats.files import read_bytes, to_text
from mdp_core.formats.settings import Settings, checked
from mdp_core.formats.spellings import quoted, respellings
from mdp_core.mdp import MDP
from mdp_core.support.arrays import Floats

LAYOUT = "P[state][action] must list (probability, next_state, reward, terminated)"
MAX_BYTES = 100_000_000
NUMBER = (float, int, Real, np.bool_)  # Real covers the first two, but is slow to check
BOOLEAN = (bool, np.bool_)

Outcome = tuple[float, Any, float, bool]
Numbering = dict[Hashable, int]


class _Terms(Settings):
    discount: float = DEFAULT_DISCOUNT
    max_steps: int = DEFAULT_MAX_STEPS


class _File(_Terms):
    P: Any
    start: Any = None


def from_table(
    P: Any,
    discount: float = DEFAULT_DISCOUNT,
    start: Any = None,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> World:
    """`P[state][action]` lists `(probability, next_state, reward, terminated)`, in dictionaries or lists.

    `start` is a state, a dictionary of states' chances, or a list with a chance for each state of `P`.
    By default it is the first state.
    """
    terms = checked(_Terms, {"discount": discount, "max_steps": max_steps}, "from_table")
    table = {state: _entries(f"P[{state!r}]", actions) for state, actions in _entries("P", P).items()}
    states = _numbering(list(table))
    actions = _numbering([action for offered in table.values() for action in offered])
    for name, earlier in respellings(action for action in actions if isinstance(action, str)):
        raise UserError(
            f"The action {quoted(name)} looks like another spelling of {quoted(earlier)}. "
            "Spell them alike, or give them clearly different names."
        )
    rows = list(_rows(table, states, actions))
    if not rows:
        raise UserError(f"P has no outcomes. {LAYOUT}.")
    check_size("P", len(states), len(actions))
    mdp = MDP.from_outcomes(*zip(*rows, strict=True), discount=terms.discount, shape=(len(states), len(actions)))
    chances = _start_chances(start, list(table), states)
    return World("P", mdp, chances, terms.max_steps, _names(states), _names(actions))


def read_json_world(path: Path, encoding: str | None = None) -> World:
    """The file holds P itself, or an object with `P` and any of `discount`, `start` and `max_steps`."""
    text = to_text(path, read_bytes(path, MAX_BYTES), encoding)
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from None
    file = checked(_File, content if isinstance(content, dict) and "P" in content else {"P": content}, path)
    try:
        return replace(from_table(file.P, file.discount, file.start, file.max_steps), name=str(path))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def checked_outcomes(where: str, listed: Any) -> Iterator[Outcome]:
    """What `P[state][action]` lists. `where` names that entry in errors."""
    try:
        outcomes = list(listed)
    except TypeError:
        raise UserError(f"{where} is not a list. {LAYOUT}.") from None
    for outcome in outcomes:
        if not _is_outcome(outcome):
            raise UserError(f"{where} holds {str(outcome)[:80]}. {LAYOUT}.")
        probability, next_state, reward, terminated = outcome
        try:
            yield float(probability), next_state, float(reward), bool(terminated)
        except OverflowError:
            raise UserError(f"{where} holds a number that is too large.") from None


def _is_outcome(outcome: Any) -> bool:
    is_row = isinstance(outcome, tuple | list) or (isinstance(outcome, np.ndarray) and outcome.ndim == 1)
    if not is_row or len(outcome) != 4:
        return False
    probability, _, reward, terminated = outcome
    are_numbers = isinstance(probability, NUMBER) and isinstance(reward, NUMBER) and isinstance(terminated, NUMBER)
    are_swapped = isinstance(reward, BOOLEAN) and not isinstance(terminated, BOOLEAN)
    return are_numbers and not are_swapped and terminated in (False, True)


def _rows(
    table: dict[Hashable, dict[Hashable, Any]], states: Numbering, actions: Numbering
) -> Iterator[tuple[int, int, int, float, float, bool]]:
    """The arguments of `MDP.from_outcomes`. A state that only ends episodes is added to `states`."""
    for state, offered in table.items():
        for action, listed in offered.items():
            where = f"P[{state!r}][{action!r}]"
            outcomes = list(checked_outcomes(where, listed))
            total = _rounded_total(where, [outcome[0] for outcome in outcomes])
            for probability, next_state, reward, terminated in outcomes:
                if not math.isfinite(reward):
                    raise UserError(f"{where} has the reward {reward}.")
                successor = _successor(where, next_state, table)
                if not (probability == 0 or terminated or table.get(successor)):
                    raise UserError(
                        f"{where} leads to {successor!r}, which has no actions in P, yet the episode goes on. "
                        "Add that state, or set terminated to true."
                    )
                if probability > 0:
                    number = states.setdefault(successor, len(states))
                    yield states[state], actions[action], number, probability / total, reward, terminated


def _successor(where: str, name: Any, table: Mapping[Hashable, Any]) -> Hashable:
    """JSON has no tuples, so a script writes the state (0, 1) as the key "(0, 1)" and as the next state [0, 1]."""
    if isinstance(name, list) and not any(isinstance(part, list | dict) for part in name):
        has_text_keys = isinstance(next(iter(table)), str)
        name = str(tuple(name)) if has_text_keys else tuple(name)
    return _key(where, name)


def _rounded_total(where: str, chances: list[float]) -> float:
    """What to divide the chances by: their sum if rounding has moved it, and otherwise 1."""
    if not all(chance >= 0 for chance in chances):
        raise UserError(f"{where} has a probability that is not between 0 and 1.")
    total = sum(chances)
    if abs(total - 1) < EXACT:
        return 1
    if max(chances, default=0) > 1 or not rounding_explains(total, [f"{chance:.15g}" for chance in chances]):
        raise UserError(f"The probabilities of {where} sum to {total:.10g}, not 1.")
    return total


def _entries(where: str, collection: Any) -> dict[Hashable, Any]:
    if isinstance(collection, list | tuple) or (isinstance(collection, np.ndarray) and collection.ndim):
        return dict(enumerate(collection))
    if not isinstance(collection, Mapping):
        raise UserError(f"{where} must be a dictionary or a list. {LAYOUT}.")
    entries = {_key(where, key): value for key, value in collection.items()}
    if len(entries) < len(collection):
        raise UserError(f"{where} has one key both as a number and as text. Keep one.")
    return entries


def _key(where: str, name: Any) -> Hashable:
    """JSON writes the key 3 as "3", so those are one state. So are 3.0 and NumPy's 3."""
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, tuple):
        return tuple(_key(where, part) for part in name)
    if isinstance(name, float) and name.is_integer():
        return int(name)
    if isinstance(name, str) and len(name) < 20 and name.removeprefix("-").isdecimal() and str(int(name)) == name:
        return int(name)
    if not isinstance(name, Hashable):
        raise UserError(f"{where} has the state {str(name)[:80]}. Name states by numbers, text or Python's tuples.")
    return name


def _numbering(keys: list[Any]) -> Numbering:
    """By their value if all are whole numbers, else as they first appear."""
    distinct = list(dict.fromkeys(keys))
    if all(isinstance(key, int) for key in distinct):
        distinct.sort()
    return {key: number for number, key in enumerate(distinct)}


def _names(numbering: Numbering) -> list[str]:
    """JSON can spell half a character, as "\\ud800", which no file could hold. It keeps that spelling."""
    return [str(key).encode(errors="backslashreplace").decode() for key in numbering]


def _start_chances(start: Any, listed: list[Hashable], states: Numbering) -> Floats:
    def number(state: Any) -> int:
        if (key := _key("The start", state)) not in states:
            raise UserError(f"Episodes start in {key!r}, which is not a state of P.")
        return states[key]

    if start is None:
        return starting_in(0, len(states))
    if not isinstance(start, Mapping | list | np.ndarray):
        return starting_in(number(start), len(states))
    given = _entries("The start", start)
    if not all(isinstance(chance, int | float | np.number) and 0 <= chance <= 1 for chance in given.values()):
        raise UserError("The start must be one state, or give each state's chance from 0 to 1.")
    if not isinstance(start, Mapping) and len(given) != len(listed):
        raise UserError(f"The start lists {len(given)} chances for {len(listed)} states.")
    places = [number(state) for state in given] if isinstance(start, Mapping) else list(range(len(given)))
    chances = np.zeros(len(states))
    chances[places] = list(given.values())
    return chances / _rounded_total("the start", list(given.values()))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python's reader would silently keep only the last."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r} twice")
    return entries
