"""The truth about one world."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdp_core import planners
from mdp_core.errors import UnboundedError, UserError
from mdp_core.mdp import MDP
from mdp_core.support.arrays import Floats, Ints

DEFAULT_DISCOUNT = 0.99
DEFAULT_MAX_STEPS = 200
MAX_STEPS = 1_000_000
MAX_STATES = 4_000_000
MAX_ACTIONS = 10_000
MAX_PAIRS = 20_000_000  # states × actions
MAX_OUTCOMES = 50_000_000  # in a world that is generated or has noise added
MAX_PLAIN_ID = 2**28


class Map(NamedTuple):
    """A grid's picture. State s is cell s, counting along the rows."""

    symbols: list[str]
    cells: NDArray[np.int32]
    """Rows × columns of positions in `symbols`."""


@dataclass(frozen=True, eq=False)
class World:
    """An MDP with its start, its step limit and the names that people know it by."""

    name: str
    mdp: MDP
    start: Floats
    """Each state's chance of beginning an episode."""
    max_steps: int = DEFAULT_MAX_STEPS
    state_names: Sequence[str] | None = None
    """None: the states are known by their numbers. The same goes for `action_names`."""
    action_names: Sequence[str] | None = None
    first_action: Ints | None = None
    """What a state does when given an action that it does not offer. None: its lowest-numbered action."""
    map: Map | None = None
    notes: tuple[str, ...] = ()
    """What was assumed in reading the world, for the commands to show."""
    random_scale: float = 1
    """The factor by which a mixture has multiplied the rewards."""

    def __post_init__(self) -> None:
        check_size(self.name, self.mdp.state_count, self.mdp.action_count)
        _check_max_steps(self.name, self.max_steps)
        start = self.start
        if start.shape != (self.mdp.state_count,) or not (start.min() >= 0 and abs(start.sum() - 1) < 1e-6):
            raise UserError(f"{self.name}: the start needs a chance for each state, and they must sum to 1.")
        (starts,) = start.nonzero()
        can_act = (self.mdp.end[starts] > self.mdp.begin[starts]).any(axis=1)
        if not can_act.all():
            stuck = self.state_name(starts[can_act.argmin()])
            raise UserError(f"{self.name}: episodes start in {stuck!r}, which has no actions.")

    def altered(self, **changes: Any) -> "World":
        """As `dataclasses.replace`, for changes that keep the states, actions and start, which need no new check."""
        world = object.__new__(World)
        vars(world).update({field: getattr(self, field) for field in self.__dataclass_fields__}, **changes)
        _check_max_steps(world.name, world.max_steps)
        return world

    def state_name(self, state: int) -> str:
        return str(state) if self.state_names is None else self.state_names[state]

    def action_name(self, action: int) -> str:
        return str(action) if self.action_names is None else self.action_names[action]

    def overriding(self, discount: float | None = None, max_steps: int | None = None) -> "World":
        if discount in (None, self.mdp.discount) and max_steps in (None, self.max_steps):
            return self
        mdp = self.mdp if discount in (None, self.mdp.discount) else replace(self.mdp, discount=discount)
        return self.altered(mdp=mdp, max_steps=self.max_steps if max_steps is None else max_steps)

    @property
    def carried_out(self) -> Ints:
        """For each state and action, the action itself if the state offers it, and else the one that stands in."""
        offered = self.mdp.offered
        first = offered.argmax(axis=1) if self.first_action is None else self.first_action
        return np.where(offered, np.arange(self.mdp.action_count), first[:, None])

    @cached_property
    def played(self) -> MDP:
        """The MDP that agents meet, in which every action does something in every state."""
        return self.mdp.with_actions(self.carried_out)

    @cached_property
    def digest(self) -> str:
        """Differs whenever the transitions or the start do, by more than machines differ in their rounding."""
        mdp = self.mdp
        exact = (mdp.begin, mdp.end, mdp.successor, mdp.terminated)
        rounded = (part.astype(np.float32) for part in (mdp.probability, mdp.reward, self.start))
        return hashlib.sha256(b"".join(part.tobytes() for part in (*exact, *rounded))).hexdigest()

    @cached_property
    def real_states(self) -> Ints:
        """The states that offer an action or can be arrived in: all but a grid's walls and the like."""
        real = ~self.mdp.terminal
        real[self.mdp.successor] = True
        return np.flatnonzero(real)

    def solve(
        self, tolerance: float | None = None, planner: Callable[..., planners.Solution] = planners.solve
    ) -> planners.Solution:
        """The optimal values and policy, with no step limit."""
        try:
            return planner(self.mdp, tolerance=tolerance)
        except UnboundedError as error:
            raise UnboundedError(error.state, error.reason, self.state_name(error.state)) from None


def _check_max_steps(name: str, max_steps: int) -> None:
    if not 1 <= max_steps <= MAX_STEPS:
        raise UserError(f"{name}: max_steps must be from 1 to {MAX_STEPS:,}, not {max_steps}.")


def check_size(name: object, states: int, actions: int) -> None:
    """Refuses an oversized world before anything of that size is allocated."""
    if states > MAX_STATES or actions > MAX_ACTIONS or states * actions > MAX_PAIRS:
        raise UserError(
            f"{name} has {states:,} states and {actions:,} actions. The limits are {MAX_STATES:,} states, "
            f"{MAX_ACTIONS:,} actions and {MAX_PAIRS:,} for their product."
        )


def check_outcomes(name: object, outcomes: int, limit: int | None) -> None:
    if limit is not None and outcomes > limit:
        raise UserError(f"{name} has {outcomes:,} outcomes or more, and the limit is {limit:,}. Use a smaller world.")


def own_numbers(names: Sequence[str]) -> Ints | None:
    """The names as numbers, if all of them are plainly written whole numbers."""
    if all(len(n) < 10 and n.isascii() and n.isdigit() and str(int(n)) == n for n in names):
        numbers = np.array(names, np.int64)
        return numbers if numbers.max() < MAX_PLAIN_ID else None
    return None


def starting_in(states: int | Ints, count: int) -> Floats:
    """The start distribution that is even over these states."""
    start = np.zeros(count)
    start[states] = 1
    return start / np.count_nonzero(start)
