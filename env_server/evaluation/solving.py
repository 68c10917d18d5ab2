"""What `env-server solve` reports: a world's true solution, by the world's own names."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from env_server.evaluation import drawing
from env_server.simulation.masking import mask_worlds
from env_server.worlds import World
from mdp_core.display import charts
from mdp_core.formats.saved_learners import Policy
from mdp_core.mdp import utilities
from mdp_core.planners import Solution, policy_iteration, solve
from mdp_core.support.arrays import Floats

SMALL = 10_000  # outcomes; up to here, every planner takes milliseconds


class Solved(NamedTuple):
    """A world, its solution, and how long the planner took."""

    world: World
    solution: Solution
    seconds: float

    @property
    def start_value(self) -> float:
        return float(self.world.start @ self.solution.values)

    def utilities(self) -> Floats | None:
        """The textbook's U = R + γV, if the world's rewards depend only on the state that is entered."""
        mdp = self.world.mdp
        return utilities(mdp.successor, mdp.reward, mdp.terminated, mdp.discount, self.solution.values)

    def best_action(self, state: int) -> str | None:
        """Its name, or None in a terminal state."""
        return None if self.world.mdp.terminal[state] else self.world.action_name(self.solution.policy[state])

    def as_json(self) -> dict[str, Any]:
        world = self.world
        states = world.real_states
        names = [world.state_name(state) for state in states.tolist()]
        actions = [world.action_name(action) for action in range(world.mdp.action_count)]
        choices = zip(names, self.solution.policy[states].tolist(), world.mdp.terminal[states].tolist(), strict=True)
        report: dict[str, Any] = {
            "start_value": self.start_value,
            "discount": world.mdp.discount,
            "error": self.solution.error,
            "seconds": self.seconds,
            "values": dict(zip(names, self.solution.values[states].tolist(), strict=True)),
            "policy": {name: actions[action] for name, action, terminal in choices if not terminal},
        }
        if (state_utilities := self.utilities()) is not None:
            named = zip(names, state_utilities[states].tolist(), strict=True)
            report["utilities"] = {name: utility for name, utility in named if not math.isnan(utility)}
        return report

    def plot(self, path: Path) -> None:
        figure = charts.new_figure(7, 5.5)
        values = self.solution.values
        title = f"{self.world.name}: optimal policy and values"
        drawing.draw_solution(figure.subplots(), self.world, values, self.solution.policy, title, values)
        charts.save_figure(figure, path)

    def policy_as_served(self, seed: int, plain_ids: bool) -> Policy:
        """The policy under the labels of a server with the same --seed or --plain-ids."""
        masked = mask_worlds([self.world], seed, plain_ids)
        states = np.flatnonzero(~self.world.mdp.terminal)
        actions = masked.true_action[0].argsort()[self.solution.policy[states]]
        return Policy(dict(zip(masked.label[states].tolist(), actions.tolist(), strict=True)), masked.labels_id)


def true_solution(world: World) -> Solution:
    """A small world is solved by the planner of `adp`, which spares a new user the compiling of another."""
    return world.solve(planner=policy_iteration if len(world.mdp.successor) <= SMALL else solve)


def solve_timed(world: World, planner: Callable[..., Solution], tolerance: float | None) -> Solved:
    world.solve(math.inf, planner)  # stops at once, having loaded the compiled code, which is no part of planning
    began = time.perf_counter()
    solution = world.solve(tolerance, planner)
    return Solved(world, solution, time.perf_counter() - began)
