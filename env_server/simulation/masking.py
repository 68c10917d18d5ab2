"""One or more worlds side by side, with secret labels in place of their states and actions."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from env_server.worlds.world import World, own_numbers
from mdp_core.mdp import INDEX, MDP
from mdp_core.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class MaskedWorlds:
    """What a simulator steps: the true transitions, and the labels under which agents see them."""

    mdp: MDP
    """All the worlds as one MDP, whose actions are numbered as agents see them."""
    first_state: Ints
    """World w has the states from first_state[w] up to first_state[w + 1]."""
    start: Floats
    """Each state's chance of beginning an episode of its own world."""
    label: Ints
    """The id under which agents see each state."""
    true_action: Ints
    """In world w, an agent's action a is that world's action true_action[w, a]."""
    state_bound: int
    max_steps: int
    labels_id: str
    family: Ints
    """For each world, a number that the worlds of its family share."""

    @property
    def world_count(self) -> int:
        return len(self.first_state) - 1

    @cached_property
    def starts(self) -> tuple[Ints, Floats]:
        """The start states, and for each its world's number plus its cumulative chance: one sorted list."""
        states = np.flatnonzero(self.start)
        if len(states) == self.world_count:  # each world has one
            return states, np.arange(1.0, len(states) + 1)
        chances_by_world = np.split(self.start[states], np.searchsorted(states, self.first_state[1:-1]))
        cumulative = [np.cumsum(chances) for chances in chances_by_world]
        return states, np.concatenate([world + sums / sums[-1] for world, sums in enumerate(cumulative)])

    def at_start(self, values: Floats) -> Floats:
        """Each world's mean of `values` over its start distribution."""
        return np.add.reduceat(self.start * values, self.first_state[:-1])


def mask_worlds(
    worlds: Sequence[World], secret: int, plain_ids: bool = False, bound: int | None = None
) -> MaskedWorlds:
    """Draws labels from `secret`. The worlds must agree in their actions, discount and step limit.

    A given `bound` becomes the `state_bound`, which then tells nothing about the worlds that were drawn.
    """
    rng = np.random.default_rng(secret)
    sizes = [world.mdp.state_count for world in worlds]
    actions = worlds[0].mdp.action_count
    if plain_ids:
        labels = [_plain_labels(world) for world in worlds]
        bound = _bound(max(4 * max(sizes), *(int(label.max()) + 1 for label in labels)))
    else:
        bound = bound or state_bound_for(max(sizes))
        labels = [rng.choice(bound, size, replace=False) for size in sizes]
    true_action = np.array([np.arange(actions) if plain_ids else rng.permutation(actions) for _ in worlds])
    first_state = np.cumsum([0, *sizes])
    mdp = _as_played(worlds, first_state, true_action)
    label = np.concatenate(labels).astype(np.int32)
    labels_id = fingerprint(mdp, label, b"" if plain_ids else rng.bytes(16))
    start = np.concatenate([world.start for world in worlds])
    max_steps = worlds[0].max_steps
    return MaskedWorlds(mdp, first_state, start, label, true_action, bound, max_steps, labels_id, _families(worlds))


def state_bound_for(states: int) -> int:
    return _bound(4 * states)


def unlabelled(worlds: Sequence[World]) -> MaskedWorlds:
    """The worlds side by side for planning alone, which spares drawing labels. No agent may meet the result."""
    first_state = np.cumsum([0, *(world.mdp.state_count for world in worlds)])
    true_action = np.tile(np.arange(worlds[0].mdp.action_count), (len(worlds), 1))
    mdp = _as_played(worlds, first_state, true_action)
    start = np.concatenate([world.start for world in worlds])
    label = np.arange(mdp.state_count, dtype=np.int32)
    max_steps = worlds[0].max_steps
    return MaskedWorlds(mdp, first_state, start, label, true_action, len(label), max_steps, "", _families(worlds))


def fingerprint(mdp: MDP, *extras: Ints | bytes) -> str:
    """Differs whenever the transitions or any of the extras do."""
    digest = hashlib.sha256()
    for part in (*extras, mdp.begin, mdp.end, mdp.successor, mdp.probability, mdp.reward, mdp.terminated):
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return "L" + digest.hexdigest()[:16]  # the letter stops a spreadsheet from reading it as a number


def _families(worlds: Sequence[World]) -> Ints:
    return np.array([zlib.crc32(world.name.encode(errors="replace")) for world in worlds])


def _plain_labels(world: World) -> Ints:
    numbers = None if world.state_names is None else own_numbers(world.state_names)
    return np.arange(world.mdp.state_count) if numbers is None else numbers


def _bound(least: int) -> int:
    """A power of two, which tells an agent little about the number of states."""
    return max(1024, 1 << (least - 1).bit_length())


def _as_played(worlds: Sequence[World], first_state: Ints, true_action: Ints) -> MDP:
    """One MDP, in which an agent's action a in world w is true_action[w, a], or the action that stands in for it."""
    if len(worlds) == 1:  # it may be huge, and needs no copy
        return worlds[0].played.with_actions(true_action[0])
    mdp = _side_by_side([world.mdp for world in worlds], first_state)
    if (mdp.offered != mdp.offered[:, :1]).any():  # some state offers only some of the actions
        mdp = _side_by_side([world.played for world in worlds], first_state)
    return mdp.with_actions(true_action.repeat(np.diff(first_state), axis=0))


def _side_by_side(mdps: list[MDP], first_state: Ints) -> MDP:
    first_outcome = np.cumsum([0, *(len(mdp.successor) for mdp in mdps)])
    outcomes_before = first_outcome[:-1].astype(INDEX).repeat(np.diff(first_state))[:, None]
    states_before = first_state[:-1].astype(INDEX).repeat(np.diff(first_outcome))
    return MDP(
        begin=np.concatenate([mdp.begin for mdp in mdps]) + outcomes_before,
        end=np.concatenate([mdp.end for mdp in mdps]) + outcomes_before,
        successor=np.concatenate([mdp.successor for mdp in mdps]) + states_before,
        probability=np.concatenate([mdp.probability for mdp in mdps]),
        reward=np.concatenate([mdp.reward for mdp in mdps]),
        terminated=np.concatenate([mdp.terminated for mdp in mdps]),
        discount=mdps[0].discount,
    )
