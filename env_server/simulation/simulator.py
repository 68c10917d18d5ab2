"""Steps lanes through masked worlds, by the loops in `lane_steps.py`. No I/O."""

from typing import Any, NamedTuple

import numpy as np

from env_server.simulation.lane_steps import begin_lanes, replay_lanes, step_lanes
from env_server.simulation.masking import MaskedWorlds, mask_worlds
from env_server.worlds import World
from mdp_core.mdp import MDP
from mdp_core.protocol.steps import FLOAT, INT, NO_STATE, OUTCOME_CODE, History
from mdp_core.support.arrays import Ints, Records

LANE = np.dtype([("rng_state", "u8"), ("episode", "i8"), ("state", "i4"), ("clock", "i4"), ("world", "i4")], align=True)
"""`episode` counts finished episodes, `clock` the steps of this one. `state` is NO_STATE after the last."""


class Trace(NamedTuple):
    """Many steps, each field shaped steps × lanes."""

    before: Records
    """Each lane as it stood before the step: the truth, which `seen` hides."""
    seen: History


def new_rng_states(lanes: int, *seeds: int) -> Ints:
    """The first state of each lane's random numbers."""
    return np.random.SeedSequence(seeds).generate_state(lanes, np.uint64)


class Simulator:
    """`states`, `rewards` and `outcomes` describe the latest step, and `current` where each lane acts next."""

    def __init__(self, masked: MaskedWorlds, rng_states: Ints, episodes: int) -> None:
        """`rng_states`, from `new_rng_states`, has an entry for each lane. Lanes take the worlds in turn."""
        lanes = len(rng_states)
        self.masked = masked
        self.episodes = episodes
        self.steps = 0
        self.episodes_played = 0
        self.lanes = np.zeros(lanes, LANE)
        self.lanes["rng_state"] = rng_states
        self.lanes["world"] = np.arange(lanes) % masked.world_count
        self.states = np.empty(lanes, INT)
        self.rewards = np.empty(lanes, FLOAT)
        self.outcomes = np.empty(lanes, OUTCOME_CODE)
        self.current = np.empty(lanes, INT)
        begin_lanes(self.lanes, self.current, masked.label, *masked.starts)
        mdp = masked.mdp
        # All arguments of `step_lanes` after the actions. numba takes bare arrays faster than any record of them.
        self._arguments: tuple[Any, ...] = (
            *(mdp.begin, mdp.end, mdp.successor, mdp.probability, mdp.reward, mdp.terminated),
            *(masked.label, *masked.starts, masked.max_steps, episodes),
            *(self.lanes, self.states, self.rewards, self.outcomes, self.current),
        )

    @property
    def finished(self) -> bool:
        """Never true if `episodes` is 0, which means no limit."""
        return self.episodes > 0 and self.episodes_played == self.episodes * len(self.lanes)

    def step(self, actions: Ints) -> bool:
        """Moves the lanes. If any action is impossible, or all are NO_ACTION, moves none and returns False."""
        moved, ended = step_lanes(actions, *self._arguments)
        self.steps += moved
        self.episodes_played += ended
        return moved > 0

    def replay(self, actions: Ints) -> Trace:
        """Takes the steps in `actions`, shaped steps × lanes, and returns all that happened."""
        before = np.empty(actions.shape, LANE)
        states = np.empty(actions.shape, INT)
        rewards = np.empty(actions.shape, FLOAT)
        outcomes = np.empty(actions.shape, OUTCOME_CODE)
        moved, ended = replay_lanes(actions, self._arguments, before, states, rewards, outcomes)
        self.steps += moved
        self.episodes_played += ended
        return Trace(before, History(self._labels_of(before), actions, states, rewards, outcomes))

    def trace_of_latest_step(self, before: Records, actions: Ints) -> Trace:
        """Given a copy of `lanes` from before that step, and its actions."""
        seen = (self._labels_of(before), actions, self.states, self.rewards, self.outcomes)
        return Trace(before[None], History._make(column[None].copy() for column in seen))

    def _labels_of(self, lanes: Records) -> Ints:
        states = lanes["state"]
        return np.where(states == NO_STATE, NO_STATE, self.masked.label[states]).astype(INT)


def warm_up() -> None:
    """Compiles the step now, so that the first agent need not wait for it."""
    world = World("", MDP.from_outcomes(0, 0, 0, 1, 0, discount=1), np.ones(1))
    Simulator(mask_worlds([world], 0), new_rng_states(1, 0), 0).step(np.frombuffer(bytes(4), INT))
