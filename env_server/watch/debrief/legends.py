"""A legend holds the names and the map that masking takes from a world. Contests store one with each world."""

from dataclasses import replace
from typing import Any

import numpy as np

from env_server.simulation.masking import MaskedWorlds
from env_server.worlds.world import Map, World
from mdp_core.mdp import INDEX, MDP

Legend = dict[str, Any]
"""Its keys are a stored format: `map` (rows of symbols, or None), `states` (names, or None) and `actions`.

Where some states offer only some actions, `not_offered` lists the other pairs, as state × action_count + action.
"""


def legend_of(world: World) -> Legend:
    picture = world.map and [[world.map.symbols[cell] for cell in row] for row in world.map.cells.tolist()]
    actions = [world.action_name(a) for a in range(world.mdp.action_count)]
    legend: Legend = {"map": picture, "states": world.state_names and list(world.state_names), "actions": actions}
    offered = world.mdp.offered
    if (not_offered := np.flatnonzero(~offered & offered.any(axis=1, keepdims=True))).size:
        legend["not_offered"] = not_offered.tolist()
    return legend


def unmasked_world(masked: MaskedWorlds, w: int, legend: Legend) -> World:
    """World number w as agents play it, with its own numbering of actions and its own names."""
    mdp = masked.mdp
    states = slice(*masked.first_state[w : w + 2])
    outcomes = slice(int(mdp.begin[states].min()), int(mdp.end[states].max()))
    alone = MDP(
        begin=mdp.begin[states] - INDEX(outcomes.start),
        end=mdp.end[states] - INDEX(outcomes.start),
        successor=mdp.successor[outcomes] - INDEX(states.start),
        probability=mdp.probability[outcomes],
        reward=mdp.reward[outcomes],
        terminated=mdp.terminated[outcomes],
        discount=mdp.discount,
    )
    return World(
        name=f"world {w + 1}",
        mdp=alone.with_actions(masked.true_action[w].argsort()),
        start=masked.start[states],
        max_steps=masked.max_steps,
        state_names=legend["states"],
        action_names=legend["actions"],
        map=_map_of(legend["map"]) if legend["map"] else None,
    )


def with_own_actions(world: World, legend: Legend) -> World:
    """The unmasked world, in which each state again offers only the actions that it did before masking."""
    pairs = legend.get("not_offered", [])
    mdp = world.mdp
    end = mdp.end.copy()
    end.flat[pairs] = mdp.begin.flat[pairs]
    own = replace(mdp, end=end)
    # An action that is not offered has the very outcomes of the one that stands in for it.
    stand_in_begin = np.where(own.offered, 0, mdp.begin).max(axis=1, keepdims=True)
    first_action = (own.offered & (mdp.begin == stand_in_begin)).argmax(axis=1)
    return replace(world, mdp=own, first_action=first_action)


def _map_of(rows: list[list[str]]) -> Map:
    symbols, cells = np.unique(rows, return_inverse=True)
    return Map(symbols.tolist(), cells.reshape(len(rows), -1).astype(np.int32))
