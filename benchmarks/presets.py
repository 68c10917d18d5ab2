"""How well the live presets tell agents apart, in process: `python -m benchmarks.presets --help`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click
import numpy as np

from agent_client import Agent
from agent_client.agents.adp import ADP
from agent_client.agents.optimistic_adp import OptimisticADP
from agent_client.agents.q_learning import QLearning
from benchmarks.grid_agent import Explorer, GridExplorer
from env_server.contest.folder.presets import PRESETS
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import baselines, replay_returns, run_deviation
from env_server.simulation.simulator import Simulator, new_rng_states
from mdp_core.display.terminal import print_table
from mdp_core.support.statistics import mean_and_margin
from tests.support.solutions import in_process, source

TARGETS = """
Targets for `assignment`: agents that do not learn score under 5, the three learners lie well apart, the best
leaves 15 points, each SD is at most 2, and grid-explorer beats explorer in no family but city."""


class OneAction(Agent):
    """Never changes its action."""

    def actuate(self, state: int) -> int:
        return 0


_no_learning = in_process.load(source("no_learning"))
AGENTS: dict[str, Any] = {
    "optimistic-adp": OptimisticADP,
    "adp": ADP,
    "adp:xi=0.9": partial(ADP, xi=0.9),
    "q-learning": QLearning,
    "random": _no_learning.Random,
    "one-action": OneAction,
    "frozen-policy": _no_learning.FixedPolicy,
    "explorer": Explorer,
    "grid-explorer": GridExplorer,
}


@click.command()
@click.option("--preset", "presets", type=click.Choice(list(PRESETS)), multiple=True, default=list(PRESETS))
@click.option("--agent", "agents", type=click.Choice(list(AGENTS)), multiple=True, default=list(AGENTS))
@click.option("--worlds", default=196, help="All agents meet the same.")
@click.option("--seed", default=0)
def main(presets: Sequence[str], agents: Sequence[str], worlds: int, seed: int) -> None:
    """Each agent's score, its standard deviation between entrants, and its score in each family."""
    for name in presets:
        click.echo(f"\n{name}: {PRESETS[name]}, measured on {worlds} worlds\n")
        _measure(PRESETS[name], agents, worlds, seed)
    click.echo(TARGETS)


def run() -> None:
    main.main([], standalone_mode=False)


def _measure(preset: dict[str, Any], agents: Sequence[str], count: int, seed: int) -> None:
    worlds = draw_worlds(preset["world"], count, seed)
    families = [world.name.partition(":")[0] for world in worlds]
    names = sorted(set(families))
    masked = mask_worlds(worlds, seed)
    luck = new_rng_states(count, seed)
    rows = []
    by_agent = {}
    for agent in agents:
        actions = in_process.play(AGENTS[agent], masked, luck, preset["episodes"], [{}] * count)
        returns = replay_returns(Simulator(masked, luck, preset["episodes"]), [actions])
        scores = np.maximum(baselines(masked).scores(returns.mean(axis=1)), 0)
        by_agent[agent] = scores
        by_family = [scores[np.equal(families, name)].mean() for name in names]
        rows.append((agent, scores.mean(), run_deviation(scores, families, preset["lanes"]), *by_family))
    print_table(("agent", "score", "SD", *names), rows, decimals=1)
    if {"explorer", "grid-explorer"} <= by_agent.keys():
        gain = by_agent["grid-explorer"] - by_agent["explorer"]
        gains = [(name, *map(float, mean_and_margin(gain[np.equal(families, name)]))) for name in names]
        print_table(("family", "gain from knowing about grids", "95% margin"), gains, decimals=1)


if __name__ == "__main__":
    main()
