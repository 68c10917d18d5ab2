"""What the active model-based learners share: the counts, a plan that covers them, and saving both."""

from collections.abc import Callable
from functools import cache

import numpy as np

from agent_client.agent import Agent, Task
from agent_client.model import Model
from agent_client.model_storage import grown
from mdp_core.errors import PlanningError
from mdp_core.formats.npz import Arrays
from mdp_core.mdp import INDEX, Plannable, Problem
from mdp_core.planners import Solution, solve


@cache
def load_compiled_code(planner: Callable[..., Solution], discount: float) -> None:
    """Loads the compiled loops before the first episode, so that no run waits for them midway."""
    model = Model(1, discount)
    model.count(0, 0, -1.0, 0, True)
    planner(model, start=Solution(np.zeros(1), np.zeros(1, INDEX)))


class ModelBased(Agent):
    """An agent that keeps a model, and a value and an action for each of its states."""

    mixes_lanes = True  # counts do not care about the order of steps

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng)
        self.planner: Callable[..., Solution] = solve
        self.model = Model(task.action_count, task.discount)
        self.values = np.zeros(0)
        self.policy = np.zeros(0, INDEX)
        """Like `values`, by the model's state numbers. Both run ahead of the states seen, with V = 0 and a random π."""

    def make_room(self) -> None:
        """Extends `values` and `policy` to every state that the model has noted."""
        known = len(self.policy)
        if len(self.model.numbers) > known:
            self.values = grown(self.values, len(self.model.numbers))
            self.policy = grown(self.policy, len(self.model.numbers))
            self.policy[known:] = self.rng.integers(self.task.action_count, size=len(self.policy) - known)

    def estimate(self) -> Plannable:
        """The learner's best guess at the MDP."""
        return self.model

    def best_on_model(self, tolerance: float | None = None) -> Solution:
        """Solves the estimated MDP, starting from the last values and policy."""
        self.make_room()
        known = len(self.model.numbers)
        start = Solution(self.values[:known], self.policy[:known])
        if not known:
            return start
        estimate = self.estimate()
        try:
            return self.planner(estimate, tolerance=tolerance, start=start)
        except PlanningError:
            # At discount 1, a few unlucky steps can look like a loop that pays or costs for ever. Looking
            # only about one episode ahead gives a usable plan until more steps correct the model.
            discount = self.task.discount if self.task.discount < 1 - 1e-6 else 1 - 1 / (self.task.max_steps + 1)
            return self.planner(Problem(estimate.rows, discount), start=start)

    def knowledge(self) -> Arrays:
        """The model, with its best policy and values."""
        values, policy, _ = self.best_on_model()
        states = np.array(list(self.model.numbers), np.int64)
        return {"states": states, "policy": policy, "values": values} | self.model.transitions()

    def restore(self, knowledge: Arrays) -> None:
        for state in knowledge["states"].tolist():
            self.model.number(state)
        self.model.restore(knowledge)
        self.values = knowledge["values"].astype(np.float64)
        self.policy = knowledge["policy"].astype(INDEX)
        self.make_room()
