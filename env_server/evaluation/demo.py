"""The demo: serves a world, lets another process learn it, and sets what it learned beside the truth."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from env_server.evaluation import drawing
from env_server.evaluation.measure import AgentFailure
from env_server.evaluation.recorded_training import RecordedTraining, record_training
from env_server.evaluation.solving import true_solution
from env_server.evaluation.unmask import Learned, RecentActions, unmask
from env_server.server.run import StepObserver
from env_server.worlds import World
from mdp_core.display import charts
from mdp_core.formats.npz import Arrays
from mdp_core.formats.saved_learners import load_learner
from mdp_core.planners import Solution
from mdp_core.protocol.steps import RUNNING
from mdp_core.support.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Demo(NamedTuple):
    """A finished training, and the truth about its world."""

    world: World
    truth: Solution
    learned: Learned
    training: RecordedTraining
    policy_is_inferred: bool
    """True if the agent reported no knowledge, so that `learned` comes from its recent actions."""

    @property
    def returns(self) -> Floats:
        """Each episode's total reward, shaped 1 × episodes."""
        seen = self.training.seen
        ended = seen.outcomes != RUNNING
        return np.bincount(np.cumsum(ended) - ended, seen.rewards)[None].astype(float)

    def verdict(self) -> str:
        expected = self.learned.expected
        optimum = self.learned.optimum
        gap = f", a gap of {max(optimum - expected, 0) / abs(optimum):.2%}" if optimum else ""
        return f"The learned policy's exact expected return is {expected:.4f} against the optimum's {optimum:.4f}{gap}."


def run_demo(
    world: World,
    agent: str,
    episodes: int,
    seed: int,
    observers: Sequence[StepObserver] = (),
    with_snapshots: bool = False,
) -> Demo:
    truth = true_solution(world)
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "learner.npz")
        training = record_training(world, agent, episodes, seed, observers, saved, with_snapshots)
        if training.failure:
            raise AgentFailure(training.failure)
        inferred = not saved.exists()
        knowledge = _inferred_knowledge(training) if inferred else load_learner(saved).arrays
    return Demo(world, truth, unmask(world, training.masked, knowledge), training, inferred)


def _inferred_knowledge(training: RecordedTraining) -> Arrays:
    recent = RecentActions()
    recent.add(training.seen.from_states.tolist(), training.seen.actions.tolist())
    return recent.knowledge()


def plot(demo: Demo, path: Path) -> None:
    world = demo.world
    learned = demo.learned
    figure = charts.new_figure(11, 7.4)
    title = f"{world.name}, learned from opaque states and rewards alone\n{demo.verdict()}"
    figure.suptitle(title, fontsize=12, parse_math=False)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(1.2, 1)).flat
    _draw_policies(demo, *top.subplots(1, 2))

    scatter_plots: list[tuple[str, Floats, Floats, Floats | int]] = []
    if learned.has_values:
        playable = ~world.mdp.terminal
        scatter_plots.append(("Values", demo.truth.values[playable], learned.values[playable], 30))
    if (found := learned.transitions) is not None:
        sizes = 4 + 60 * np.sqrt(found.tries / found.tries.max())
        scatter_plots.append(("Probabilities (size: tries)", found.true, found.learned, sizes))
    widths = [1.6] + [1] * len(scatter_plots)
    curve, *panels = bottom.subplots(1, len(widths), squeeze=False, width_ratios=widths).flat
    charts.draw_learning_curve(curve, demo.returns, "Learning curve")
    for panel, scatter_plot in zip(panels, scatter_plots, strict=True):
        _draw_against_truth(panel, *scatter_plot)
    charts.save_figure(figure, path)


def _draw_policies(demo: Demo, left: "Axes", right: "Axes") -> None:
    true_values = demo.truth.values
    values = demo.learned.values
    title = "Learned policy and values" if demo.learned.has_values else "Learned policy"
    if not demo.learned.has_values and demo.world.map is None:  # without a map, each action is drawn at a value
        values = true_values
        title = "Learned policy, at the optimal values"
    drawing.draw_solution(left, demo.world, values, demo.learned.policy, title, true_values)
    drawing.draw_solution(right, demo.world, true_values, demo.truth.policy, "Optimal policy and values", true_values)


def _draw_against_truth(axes: "Axes", title: str, true: Floats, learned: Floats, sizes: Floats | int) -> None:
    axes.axline((true.min(), true.min()), slope=1, color="#999", linewidth=1, zorder=0)
    axes.scatter(true, learned, sizes, color=charts.COLOURS[0], alpha=0.55, linewidths=0, rasterized=True)
    charts.label_axes(axes, title, "true", "learned")
