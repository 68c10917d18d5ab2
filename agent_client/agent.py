"""The interface that every agent implements. `actuate` alone is enough."""

import operator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mdp_core.errors import UserError


@dataclass(frozen=True)
class Task:
    """All that an agent is told before it starts."""

    action_count: int
    """Actions are 0 to action_count - 1, in every state."""
    state_bound: int
    """Every state is below this. It is not the number of states."""
    discount: float
    max_steps: int
    """An episode is cut short after this many steps."""
    episodes: int
    """How many episodes each lane plays; 0 means no limit."""


class Agent:
    """The training loop calls `actuate` then `percept` for each step, and `policy_update` after each episode.

    Further arguments of `__init__` are the agent's settings, which `--set KEY=VALUE` fills.
    """

    mixes_lanes: ClassVar[bool] = False
    """True if the agent can learn from several lanes' steps, interleaved. `--lanes` needs that."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        """Draw all randomness from `rng`, and `--seed` will repeat a run."""
        self.task, self.rng = task, rng

    def actuate(self, state: int) -> int:
        """Returns the action to take in `state`."""
        raise NotImplementedError

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        """Learns from one step. `terminated` means that nothing follows `next_state`.

        It is False when an episode is merely cut at `max_steps`, since `next_state` still has a future.
        """

    def policy_update(self) -> None:
        """Called after each episode, however it ended."""


def checked_action(action: Any, count: int, source: str) -> int:
    """`action` as a plain int. `source` begins the message, as in "MyAgent.actuate returned"."""
    try:
        number = operator.index(action)
    except TypeError:
        hint = "Is a return statement missing?" if action is None else "Convert it with int(…)."
        kind = type(action).__name__
        raise UserError(f"{source} {action!r} ({kind}), but an action is a whole number. {hint}") from None
    if not 0 <= number < count:
        raise UserError(f"{source} {number}, but the actions are 0 to {count - 1}.")
    return number
