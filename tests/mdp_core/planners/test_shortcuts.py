"""What makes large solves quick must leave their results right, and must save the sweeps that it is there for."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from benchmarks.worlds import field
from env_server.worlds import load_world
from mdp_core.errors import UnboundedError
from mdp_core.mdp import MDP
from mdp_core.planners import finite_horizon, policy_iteration, solve, start
from mdp_core.planners.fast import continuing, episodic
from mdp_core.planners.reachability import predecessors


def swept(solver, mdp, theta=1e-9):
    """The values and the number of sweeps, with no check and no linear algebra to fall back on."""
    begun = start.cold_start(mdp.rows, mdp.discount)
    arrays = (begun.values, begun.policy, begun.order)
    sweeps = solver.iterate(begun.rows, mdp.discount, *arrays, begun.endless, theta, 20_000)
    return begun.by_own_numbers(begun.values), sweeps


@pytest.mark.parametrize("planner", [solve, policy_iteration])
@pytest.mark.parametrize(("discount", "step_reward"), [(0.99, -0.04), (1, -0.04), (1, 0.0)])
def test_renumbering_changes_no_bit_of_a_solution(monkeypatch, planner, discount, step_reward):
    mdp = field(12, walls=0, pits=0.05).overriding(discount).mdp
    mdp = replace(mdp, reward=np.where(mdp.terminated, mdp.reward, step_reward))
    plain = planner(mdp)
    monkeypatch.setattr(start, "LARGE", 0)
    assert start.cold_start(mdp.rows, discount).new_number is not None
    renumbered = planner(mdp)
    assert renumbered.values.tolist() == plain.values.tolist()
    assert renumbered.policy.tolist() == plain.policy.tolist()


def test_an_error_names_the_state_by_its_own_number(monkeypatch):
    monkeypatch.setattr(start, "LARGE", 0)
    trap_first = MDP.from_outcomes([0, 1], 0, [0, 2], 1.0, -1.0, discount=1)
    with pytest.raises(UnboundedError) as refusal:
        solve(trap_first)
    assert refusal.value.state == 0


def test_predecessors_are_listed_once_even_where_rows_share_their_outcomes():
    one_row = MDP.from_outcomes(0, 0, [1, 1, 2], [0.25, 0.25, 0.5], 0.0, discount=0.9, shape=(50, 2))
    shared = replace(one_row, begin=one_row.begin * 0, end=one_row.end * 0 + 3, terminated=np.array([0, 0, 1], bool))
    before = predecessors(shared.rows, 50)
    sources = []
    link = before.first[1]
    while link:
        sources.append(before.source[link])
        link = before.following[link]
    assert sources == list(range(50))
    assert np.flatnonzero(before.first).tolist() == [1]


@pytest.mark.parametrize("discount", [0.99, 1])
def test_long_episodes_need_few_sweeps(discount):
    garnet = load_world("garnet:states=300").mdp
    pair = np.repeat(np.arange(garnet.begin.size), 3)
    ending = np.arange(len(pair)) % 3 == 0
    chance = np.where(ending, 0.01, 0.495)
    mdp = MDP.from_outcomes(pair // 4, pair % 4, garnet.successor, chance, garnet.reward, ending, discount=discount)
    values, sweeps = swept(episodic, mdp)
    assert values == approx(finite_horizon(mdp, 3000), abs=1e-6)
    assert sweeps < 250  # without extrapolation, over 450


def test_a_well_mixed_world_needs_few_sweeps():
    mdp = load_world("garnet:states=4000,branching=5", discount=0.99).mdp
    values, sweeps = swept(continuing, mdp)
    assert values == approx(finite_horizon(mdp, 2500), abs=1e-6)
    assert sweeps < 37  # with two arrays throughout, over 40


@pytest.mark.parametrize("way", [1, -1])
def test_a_ring_settles_although_sweeps_in_place_misjudge_its_gain(way):
    state = np.arange(200)[:, None]
    reward = np.random.default_rng(0).random((200, 2)) ** 8
    mdp = MDP.from_outcomes(state, [0, 1], (state + way * np.array([1, 2])) % 200, 1.0, reward, discount=0.99)
    values, sweeps = swept(continuing, mdp)
    assert values == approx(finite_horizon(mdp, 2500), abs=1e-6)
    assert sweeps < 3000
