"""Mistakes that a user can put right. The commands print these as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message names the cause and, where it can, the remedy."""


class PlanningError(UserError):
    """A planner could not meet its tolerance."""


class UnboundedError(PlanningError):
    """At discount 1, some state's total reward has no finite value."""

    def __init__(self, state: int, reason: str, name: str | None = None) -> None:
        super().__init__(state, reason, name)
        self.state = state
        self.reason = reason
        self.name = name

    def __str__(self) -> str:
        state = self.state if self.name is None else repr(self.name)
        return f"The value of state {state} is unbounded at discount 1: {self.reason}. Use a discount below 1."


class UserStop(KeyboardInterrupt):
    """The user asked to stop. It keeps all that Ctrl-C would, and a command then ends without an error."""


def choices(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names, and the nearest to a mistyped one."""
    names = list(known)
    near = difflib.get_close_matches(wrong, names, n=1)
    hint = f"Did you mean {near[0]!r}? " if near else ""
    return f"{hint}Choose from: {', '.join(names)}." if names else "There are none."
