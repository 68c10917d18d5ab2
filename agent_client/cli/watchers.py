"""What the terminal shows while an agent trains."""

import time
from collections.abc import Callable

import click

from agent_client.training.session import Training
from mdp_core.display.steps import describe_step
from mdp_core.protocol.steps import IDLE, History

BAR_SECONDS = 0.05  # between updates, at least


class StepPrinter:
    """Prints the first lane's first `count` steps."""

    def __init__(self, count: int) -> None:
        self._left = count

    def __call__(self, training: Training, step: History) -> None:
        if self._left and step.outcomes[0] != IDLE:
            self._left -= 1
            state, action, next_state, reward, outcome = (column[0] for column in step)
            click.echo(describe_step(state, action, next_state, reward, outcome))


class ProgressUpdater:
    """Moves a progress bar. It waits for `quiet_steps` steps, so that the bar comes below the printed ones."""

    def __init__(self, update: Callable[[int, int], None], quiet_steps: int) -> None:
        self._update = update
        self._quiet_steps = quiet_steps
        self._episodes = 0
        self._due = 0.0

    def __call__(self, training: Training, step: History) -> None:
        if training.episodes > self._episodes and training.steps > self._quiet_steps:
            self._episodes = training.episodes
            now = time.monotonic()
            if now >= self._due or self._episodes == training.total_episodes:
                self._update(self._episodes, training.total_episodes)
                self._due = now + BAR_SECONDS
