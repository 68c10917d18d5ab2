"""The simulator's compiled loops, which draw each lane's starts and outcomes.

Each lane has its own stream of random numbers, so what happens to it depends only on that and its own actions.
Contests replay stored actions from the first `rng_state`, so the order of the draws here is part of their format.
"""

from typing import Any

import numpy as np

from mdp_core.mdp import INDEX
from mdp_core.protocol.steps import IDLE, NO_ACTION, NO_STATE, RUNNING, TERMINATED, TRUNCATED
from mdp_core.support.arrays import Bools, Floats, Ints, Records
from mdp_core.support.jit import inline, kernel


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
def begin_lanes(lanes: Records, current: Ints, label: Ints, start_state: Ints, start_key: Floats) -> None:
    """Starts each lane's first episode."""
    for k in range(len(lanes)):
        _start_episode(lanes[k], start_state, start_key)
        current[k] = label[lanes[k]["state"]]


@kernel
def step_lanes(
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
def replay_lanes(
    actions: Ints, arguments: tuple[Any, ...], before: Records, states: Ints, rewards: Floats, outcomes: Ints
) -> tuple[int, int]:
    """Fills the last four arguments, shaped steps × lanes. Returns the totals of what `step_lanes` returns."""
    moved = 0
    ended = 0
    lanes, last_states, last_rewards, last_outcomes, _ = arguments[-5:]
    for n in range(len(actions)):
        for k in range(len(lanes)):
            before[n, k] = lanes[k]
        moved_now, ended_now = step_lanes(actions[n], *arguments)
        moved += moved_now
        ended += ended_now
        for k in range(len(lanes)):
            states[n, k] = last_states[k]
            rewards[n, k] = last_rewards[k]
            outcomes[n, k] = last_outcomes[k]
    return moved, ended
