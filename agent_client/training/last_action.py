"""Corrects an agent's own note of its last action, when a replayed step took another."""

import inspect
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

from agent_client.agent import Agent

MAX_DEPTH = 3  # as in self.memory.steps[-1]
MAX_FIELDS = 32  # a dictionary with more is a table
LAST_ITEM = "[-1]"


class Note(NamedTuple):
    """A value that the agent holds, and how to replace it."""

    path: tuple[str, ...]
    value: Any
    write: Callable[[Any], None]


class LastAction:
    """Finds where the agent keeps its choice, as in `self.last = action`.

    Such a note has changed since the agent was made, and has held the choice after every call of `actuate`. It is the
    action, or a sequence that begins with the state and the action. It may be an attribute, a field of a dictionary or
    of another object, or the last item of a list.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._ruled_out: set[tuple[str, ...]] = set()
        self._unchanged = {note.path: note.value for note in self._notes_in(agent, ())}

    def after_actuate(self, state: int, chosen: int, taken: int) -> None:
        """Replaces `chosen` by `taken` wherever the agent has noted it."""
        for note in list(self._notes_in(self._agent, ())):
            if note.path in self._ruled_out:
                continue
            if not _holds(note.value, state, chosen):
                self._ruled_out.add(note.path)
            elif self._has_changed(note) and chosen != taken:
                note.write(_with_action(note.value, taken))

    def _has_changed(self, note: Note) -> bool:
        if self._unchanged.get(note.path) is note.value:
            return False
        self._unchanged.pop(note.path, None)
        return True

    def _notes_in(self, holder: Any, path: tuple[str, ...]) -> Iterator[Note]:
        for name, value, write in _parts(holder):
            note = Note((*path, name), value, write)
            yield note
            if len(note.path) < MAX_DEPTH and value is not self._agent:
                yield from self._notes_in(value, note.path)


def _parts(holder: Any) -> Iterator[tuple[str, Any, Callable[[Any], None]]]:
    """The name, the value and the setter of each part of `holder` that could be a note."""
    if isinstance(holder, list | deque):
        if holder:
            yield LAST_ITEM, holder[-1], partial(holder.__setitem__, -1)
    elif isinstance(holder, dict):
        if len(holder) <= MAX_FIELDS:
            fields = [key for key in holder if isinstance(key, str)]
            yield from ((key, holder[key], partial(holder.__setitem__, key)) for key in fields)
    elif hasattr(holder, "__dict__") and not (callable(holder) or inspect.ismodule(holder)):
        for name, value in _attributes(holder).items():
            yield name, value, partial(object.__setattr__, holder, name)


def _attributes(holder: object) -> dict[str, Any]:
    """Its own, and its class's lists and dictionaries, since `self.steps.append(…)` works on those too."""
    of_class = {
        name: value
        for kind in reversed(type(holder).__mro__)
        for name, value in vars(kind).items()
        if isinstance(value, list | deque | dict) and not name.startswith("__")
    }
    return of_class | vars(holder)


def _holds(note: object, state: int, action: int) -> bool:
    if isinstance(note, tuple | list):
        return len(note) >= 2 and _is_number(note[0], state) and _is_number(note[1], action)
    return _is_number(note, action)


def _with_action(note: Any, action: int) -> object:
    if isinstance(note, list):
        note[1] = action
        return note
    if isinstance(note, tuple):
        return tuple.__new__(type(note), (note[0], action, *note[2:]))  # which keeps a named tuple's names
    return action


def _is_number(value: object, number: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and value == number
