"""You are the agent: the terminal shows opaque states and rewards, and asks for actions."""

from collections import Counter, defaultdict

import numpy as np

from agent_client.agent import Agent, Task
from mdp_core.errors import UserError, UserStop

NOTES = "?"
QUIT = ("q", "quit")


class Human(Agent):
    """Asks for each action. It keeps the counts that a model-based learner would, and shows them on request."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng)
        self.outcomes: dict[int, Counter[tuple[int, int, bool]]] = defaultdict(Counter)
        """For each state, how often each (action, next state, terminated) has followed."""
        self.reward_sums: dict[tuple[int, int, int, bool], float] = defaultdict(float)
        self.rewards: list[float] = []
        """Those of this episode."""
        self.totals: list[float] = []
        self.terminated = False

    def actuate(self, state: int) -> int:
        if not self.rewards:
            self._announce_episode()
        visits = self.outcomes[state].total()
        last = self.task.action_count - 1
        while True:
            answer = self._ask(f"State {state} ({f'visit {visits + 1}' if visits else 'new'}). Action 0-{last}: ")
            if answer.isdecimal() and len(answer) < 10 and int(answer) <= last:
                return int(answer)
            if answer == NOTES:
                self._print_notes(state)
            else:
                print(f"  Type a number from 0 to {last}, {NOTES} for what you have seen here, or q to stop.")

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self.outcomes[state][action, next_state, terminated] += 1
        self.reward_sums[state, action, next_state, terminated] += reward
        self.rewards.append(reward)
        self.terminated = terminated
        print(f"  -> state {next_state}, reward {reward:+g}")

    def policy_update(self) -> None:
        self.totals.append(sum(self.rewards))
        ending = "ended" if self.terminated else "was cut short"
        print(
            f"The episode {ending} at step {len(self.rewards)}, with a total reward of {self.totals[-1]:+g}. "
            f"Your best is {max(self.totals):+g}."
        )
        self.rewards.clear()

    def _announce_episode(self) -> None:
        if not self.totals:
            print(
                "You are the agent. States and actions are numbers that tell you nothing. Earn as much as you can,\n"
                f"in episodes of up to {self.task.max_steps} steps. Type {NOTES} to see what has followed each action "
                "in a state, and q to stop."
            )
        print(f"\nEpisode {len(self.totals) + 1}")

    def _ask(self, prompt: str) -> str:
        try:
            answer = input(prompt).strip().lower()
        except EOFError:
            raise UserError(
                "The agent `human` found no more input. Play it at a terminal: agent-client train --agent human"
            ) from None
        if answer in QUIT:
            print(f"You stopped in episode {len(self.totals) + 1}.")
            raise UserStop
        return answer

    def _print_notes(self, state: int) -> None:
        if not self.outcomes[state]:
            print("  You have tried nothing here yet.")
        for (action, next_state, terminated), times in sorted(self.outcomes[state].items()):
            mean = self.reward_sums[state, action, next_state, terminated] / times
            ending = ", and the end" if terminated else ""
            print(f"  action {action}: {times} x state {next_state}, reward {mean:+g}{ending}")
