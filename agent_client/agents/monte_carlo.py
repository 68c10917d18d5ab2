"""Monte Carlo control: no model, and Q(s,a) learned from the returns of whole episodes (first visits)."""

import numpy as np

from agent_client.agent import Task
from agent_client.agents.model_free import ModelFree


class MonteCarlo(ModelFree):
    def __init__(
        self,
        task: Task,
        rng: np.random.Generator,
        epsilon: float = 1.0,
        xi: float = 0.98,
        min_epsilon: float = 0.05,
        alpha: float | None = None,
    ) -> None:
        """Whole returns are noisier than Q-learning's targets, so it explores for longer."""
        super().__init__(task, rng, epsilon, xi, min_epsilon, alpha)
        self.episode: list[tuple[int, int, float, int, bool]] = []

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self.episode.append((state, action, reward, next_state, terminated))

    def policy_update(self) -> None:
        """Moves each Q(s,a) towards the return that followed its first use in this episode."""
        *_, last_state, terminated = self.episode[-1]
        to_go = 0.0 if terminated else max(self.q[last_state])  # an episode that was cut still had a future
        first_returns = {}
        for state, action, reward, _, _ in reversed(self.episode):
            to_go = reward + self.discount * to_go
            first_returns[state, action] = to_go
        for (state, action), target in first_returns.items():
            self.nudge(state, action, target)
        self.episode.clear()
        super().policy_update()
