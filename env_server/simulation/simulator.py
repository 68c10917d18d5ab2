"""Steps lanes through masked worlds. No I/O.

Each lane has its own stream of random numbers, so what happens to it depends only on that and its own actions.
Contests replay stored actions from the first `rng_state`, so the order of the draws here is part of their format.
"""

from typing import Any, NamedTuple

import numpy as np

from env_server.simulation.masking import MaskedWorlds, mask_worlds
from env_server.worlds import World
from mdp_core.mdp import INDEX, MDP
from mdp_core.protocol.steps import (
    FLOAT,
    IDLE,
    INT,
    NO_ACTION,
    NO_STATE,
    OUTCOME_CODE,
    RUNNING,
    TERMINATED,
    TRUNCATED,
    History,
)
from mdp_core.support.arrays import Bools, Floats, Ints, Records
from mdp_core.support.jit import inline, kernel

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
        _begin(self.lanes, self.current, masked.label, *masked.starts)
        mdp = masked.mdp
        # All arguments of `_step` after the actions. numba takes bare arrays faster than any record of them.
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
        moved, ended = _step(actions, *self._arguments)
        self.steps += moved
        self.episodes_played += ended
        return moved > 0

    def replay(self, actions: Ints) -> Trace:
        """Takes the steps in `actions`, shaped steps × lanes, and returns all that happened."""
        before = np.empty(actions.shape, LANE)
        states = np.empty(actions.shape, INT)
        rewards = np.empty(actions.shape, FLOAT)
        outcomes = np.empty(actions.shape, OUTCOME_CODE)
        moved, ended = _replay(actions, self._arguments, before, states, rewards, outcomes)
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


@inline
def _uniform(lane: Records) -> float:
    """A uniform number strictly between 0 and 1, by SplitMix64."""
    lane["rng_state"] += np.uint64(0x9E3779B97F4A7C15)
    z = lane["rng_state"]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float((z ^ (z >> np.uint64(31))) >> np.uint64(24)) + 0.5) / 2.0**40


@inline
def _start_episode(lane: Records, start_state: Ints, start_key: Floats) -> None:
    """The last two arguments are `MaskedWorlds.starts`."""
    key = lane["world"] + _uniform(lane)
    low = 0
    high = len(start_key) - 1
    while low < high:  # np.searchsorted would do the same, and take half a second to compile
        middle = (low + high) // 2
        if start_key[middle] < key:
            low = middle + 1
        else:
            high = middle
    lane["state"] = start_state[low]
    lane["clock"] = 0


@inline
def _sample_outcome(lane: Records, probability: Floats, first: int, end: int) -> int:
    """One of the outcomes from `first` up to `end`, by their probabilities."""
    uniform = _uniform(lane)
    outcome = np.int64(first)
    cumulative = 0.0
    for candidate in range(outcome, end - 1):
        cumulative += probability[candidate]
        outcome += cumulative < uniform  # faster than leaving the loop, which the processor cannot predict
    return int(outcome)


@kernel
def _begin(lanes: Records, current: Ints, label: Ints, start_state: Ints, start_key: Floats) -> None:
    for k in range(len(lanes)):
        _start_episode(lanes[k], start_state, start_key)
        current[k] = label[lanes[k]["state"]]


@kernel
def _step(
    actions: Ints,
    begin: Ints,
    end: Ints,
    successor: Ints,
    probability: Floats,
    reward: Floats,
    terminated: Bools,
    label: Ints,
    start_state: Ints,
    start_key: Floats,
    max_steps: int,
    episodes: int,
    lanes: Records,
    states: Ints,
    rewards: Floats,
    outcomes: Ints,
    current: Ints,
) -> tuple[int, int]:
    """Returns how many lanes moved, and how many episodes ended."""
    impossible = False
    for k in range(len(lanes)):  # with no branch, the processor checks several lanes at once
        unknown = (actions[k] < NO_ACTION) | (actions[k] >= begin.shape[1])
        impossible |= unknown | ((actions[k] != NO_ACTION) & (current[k] == NO_STATE))
    if impossible:
        return 0, 0
    moved = 0
    ended = 0
    for k in range(len(lanes)):
        lane = lanes[k]
        if actions[k] == NO_ACTION:
            states[k] = current[k]
            rewards[k] = 0.0
            outcomes[k] = IDLE
            continue
        pair = (INDEX(lane["state"]), INDEX(actions[k]))  # unsigned, to spare the tests for negative indices
        i = INDEX(_sample_outcome(lane, probability, begin[pair], end[pair]))
        seen = label[successor[i]]
        lane["state"] = successor[i]
        lane["clock"] += 1
        states[k] = seen
        current[k] = seen
        rewards[k] = reward[i]
        outcomes[k] = RUNNING
        moved += 1
        if terminated[i] or lane["clock"] == max_steps:
            outcomes[k] = TERMINATED if terminated[i] else TRUNCATED
            lane["episode"] += 1
            ended += 1
            _start_episode(lane, start_state, start_key)
            current[k] = label[lane["state"]]
            if lane["episode"] == episodes:
                lane["state"] = NO_STATE
                current[k] = NO_STATE
    return moved, ended


@kernel
def _replay(
    actions: Ints, arguments: tuple[Any, ...], before: Records, states: Ints, rewards: Floats, outcomes: Ints
) -> tuple[int, int]:
    """Fills the last four arguments, shaped steps × lanes. Returns the totals of what `_step` returns."""
    moved = 0
    ended = 0
    lanes, last_states, last_rewards, last_outcomes, _ = arguments[-5:]
    for n in range(len(actions)):
        for k in range(len(lanes)):
            before[n, k] = lanes[k]
        moved_now, ended_now = _step(actions[n], *arguments)
        moved += moved_now
        ended += ended_now
        for k in range(len(lanes)):
            states[n, k] = last_states[k]
            rewards[n, k] = last_rewards[k]
            outcomes[n, k] = last_outcomes[k]
    return moved, ended
