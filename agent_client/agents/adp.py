"""Active adaptive dynamic programming, ε-greedy: count transitions, solve the estimated model, act."""

import numpy as np

from agent_client.agent import Task
from agent_client.agents.base.checks import fraction, positive
from agent_client.agents.base.model_based import ModelBased, load_compiled_code
from mdp_core.errors import UserError, choices
from mdp_core.formats.npz import Arrays
from mdp_core.planners import policy_iteration, value_iteration

PLANNERS = {"policy-iteration": policy_iteration, "value-iteration": value_iteration}


class ADP(ModelBased):
    """Russell and Norvig, 4th edition, sections 22.2.2 and 22.3.

    The counting is in `agent_client/model.py`, and the planners are in `mdp_core/planners/textbook.py`.
    """

    def __init__(
        self,
        task: Task,
        rng: np.random.Generator,
        epsilon: float = 1.0,
        xi: float = 0.99,
        theta: float = 1e-3,
        planner: str = "policy-iteration",
    ) -> None:
        """ε is the first chance of exploring, ξ its decay per episode, and θ the accuracy of the values."""
        super().__init__(task, rng)
        self.epsilon = fraction("epsilon", epsilon)
        self.xi = fraction("xi", xi)
        self.theta = positive("theta", theta)
        name = str(planner).replace("_", "-")
        if name not in PLANNERS:
            raise UserError(f"There is no planner {planner!r}. {choices(name, PLANNERS)}")
        self.planner = PLANNERS[name]
        self._steps_at_last_plan = 0
        load_compiled_code(self.planner, task.discount)

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        """n(s,a,s′) ← n(s,a,s′) + 1, and record the reward."""
        self.model.count(state, action, reward, next_state, terminated)

    def actuate(self, state: int) -> int:
        """A uniformly random action with probability ε, else π(s)."""
        if self.rng.random() < self.epsilon:
            return int(self.rng.random() * self.task.action_count)
        s = self.model.number(state)
        self.make_room()
        return self.policy.item(s)

    def policy_update(self) -> None:
        """Evaluate π on the model to within θ, improve it, repeat until it is stable; then ε ← ξ·ε."""
        if self.model.steps > self._steps_at_last_plan:  # several lanes may end their episodes in one step
            values, policy, _ = self.best_on_model(self.theta)
            self.values[: len(values)] = values
            self.policy[: len(policy)] = policy
            self._steps_at_last_plan = self.model.steps
        self.epsilon *= self.xi

    def knowledge(self) -> Arrays:
        return super().knowledge() | {"epsilon": np.array(self.epsilon)}

    def restore(self, knowledge: Arrays) -> None:
        super().restore(knowledge)
        self.epsilon = float(knowledge["epsilon"])
