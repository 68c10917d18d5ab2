"""Tells which of the shared values an agent learns in, so that the slip can be named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agent_client.training.sharing.values import Values
from mdp_core.errors import UserError

MAX_COPIED_MB = 128  # for all lanes' copies of one value
LANES_COMPARED = 8
REMEDY = "Keep all that is learned in the instance, by making it in __init__, as in `self.q = {}`."


@dataclass
class Watched:
    """A shared value, as the first lane has it."""

    title: str
    get: Callable[[], Any]
    is_copied: bool
    earlier: Any
    is_table: bool = False


class TableFinder:
    """A table's entries change. A constant's never do, and a cache only gains new ones."""

    def __init__(self, values: Values, agent_name: str) -> None:
        self._values = values
        self._agent_name = agent_name
        self._watched: list[Watched] = []

    def watch(self, title: str, get: Callable[[], Any], is_copied: bool) -> None:
        self._watched.append(Watched(title, get, is_copied, self._values.copy(get(), {})))

    def look(self) -> None:
        """Compares each value with what it was at the last look. Raises UserError at a table that is not copied."""
        for watched in self._watched:
            value = watched.get()
            if watched.is_table or not self._values.can_copy(value):
                continue
            watched.is_table = self._values.was_changed(watched.earlier, value)
            watched.earlier = None if watched.is_table else self._values.copy(value, {})
            if watched.is_table and not watched.is_copied:
                raise UserError(
                    f"{self._slip([watched])} It is too large to copy for each of them, at over {MAX_COPIED_MB} MB "
                    f"in all. {REMEDY}"
                )

    def compare_lanes(self, title: str, values: Sequence[Any]) -> None:
        """A table that only grows, such as a buffer of steps, differs between lanes. A cache has the same entries."""
        if any(self._values.was_changed(values[0], other) for other in values[1:LANES_COMPARED]):
            for watched in self._watched:
                watched.is_table |= watched.title == title

    def note(self) -> str | None:
        tables = [watched for watched in self._watched if watched.is_table]
        return f"{self._slip(tables)} Each was given a copy of its own instead. {REMEDY}" if tables else None

    def _slip(self, tables: list[Watched]) -> str:
        titles = " and ".join(dict.fromkeys(table.title for table in tables))
        return f"{self._agent_name} changes {titles}, which the learners of all lanes would share."
