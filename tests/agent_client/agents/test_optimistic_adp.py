"""How `optimistic-adp` explores, with no wire between."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from agent_client import Task, train
from agent_client.agents.adp import ADP
from agent_client.agents.optimistic_adp import OptimisticADP
from agent_client.training.lane_agents import LaneAgents
from agent_client.training.loop import run_loop
from benchmarks.worlds import bandit, door, with_noise
from env_server import load_world, serve
from env_server.simulation.masking import mask_worlds
from tests.support.helpers import ROOT, SimulatedRun, learn, table_world
from tests.support.policies import share_near_optimal

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("world", "episodes"),
    [
        (load_world("river-swim"), 300),
        (load_world("deep-sea:size=14,seed=5"), 300),
        (door(3), 500),
        (bandit(0), 1000),
        (load_world("aima-4x3"), 300),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_it_does_not_lock_in(world, episodes):
    _, agents, masked = learn(OptimisticADP, world, episodes, 30, seed=11)
    assert share_near_optimal(agents, masked, 0.05) >= 0.9


@pytest.mark.parametrize("spec", ["river-swim", "deep-sea", "frozen-lake-4x4", "cliff-walking", "garnet:seed=9"])
def test_it_has_far_less_regret_than_epsilon_greedy(spec):
    ours, theirs = (learn(kind, load_world(spec), 300, 8)[0].mean() for kind in (OptimisticADP, ADP))
    assert ours < theirs / 3


@pytest.mark.parametrize("factor", [1e-9, 0.37, 1e6])
@pytest.mark.parametrize("spec", ["aima-4x3", "river-swim", "city", "forest", "garnet:states=12"])
def test_rescaling_the_rewards_changes_no_choice(spec, factor):
    world = load_world(spec)
    rescaled = replace(world, mdp=replace(world.mdp, reward=world.mdp.reward * factor))
    for plain, scaled in zip(*(learn(OptimisticADP, w, 60, 3)[1] for w in (world, rescaled)), strict=True):
        assert np.array_equal(plain.model.tries, scaled.model.tries)


def test_rescaling_noisy_rewards_changes_no_choice():
    world = with_noise(load_world("aima-4x3"), 0.3)
    rescaled = replace(world, mdp=replace(world.mdp, reward=world.mdp.reward * 1234.5))
    for plain, scaled in zip(*(learn(OptimisticADP, w, 60, 3)[1] for w in (world, rescaled)), strict=True):
        assert np.array_equal(plain.model.tries, scaled.model.tries)


@pytest.mark.parametrize("deviation", [1e-6, 1e-3, 1e-2])
@pytest.mark.parametrize("spec", ["river-swim", "deep-sea"])
def test_slight_noise_at_most_doubles_the_regret(spec, deviation):
    world = load_world(spec)
    calm, noisy = (learn(OptimisticADP, w, 100, 10)[0].mean() for w in (world, with_noise(world, deviation)))
    assert noisy < 2 * calm


def test_one_noisy_reward_does_not_hide_the_exact_costs():
    """Were the costs of 4 and 40 taken for noise, the cap would allow for a long walk at 200 a step."""
    gambles = " ".join(f"0,{a},2,0.8,1000,yes 0,{a},1,0.2,-40,no" for a in range(3))
    choices = f"{gambles} 0,3,0,1,-4,no 0,4,2,1,1000,yes"
    steady, noisy = (
        learn(OptimisticADP, table_world(f"{choices} {repair}"), 200, 20)[0].mean()
        for repair in ("1,0,0,1,-200,no", "1,0,0,0.5,-100,no 1,0,0,0.5,-300,no")
    )
    assert noisy < 1.4 * steady


def test_noise_that_hides_the_cost_of_a_step_does_not_keep_it_wandering():
    world = load_world("aima-4x3")
    calm, noisy = (learn(OptimisticADP, w, 100, 30)[0].mean() for w in (world, with_noise(world, 0.3)))
    assert noisy < 3 * calm


def test_a_costly_step_in_short_episodes_does_not_keep_it_gambling():
    gambles = " ".join(f"0,{a},2,0.8,1000,yes 0,{a},1,0.2,-40,no" for a in range(3))
    _, agents, _ = learn(OptimisticADP, table_world(f"{gambles} 0,3,2,1,1000,yes 1,0,0,1,-200,no"), 300, 10)
    assert np.mean([agent.model.tries[0, 3] for agent in agents]) > 200


def test_it_does_not_keep_trying_the_walls_of_a_certain_maze():
    _, agents, _ = learn(OptimisticADP, load_world("maze:slip=0"), 200, 5)
    for agent in agents:
        seen = agent.model.transitions()
        assert seen["count"][seen["state"] == seen["next_state"]].mean() < 3


def test_it_learns_through_noise_that_hides_the_cost_of_a_step():
    _, agents, masked = learn(OptimisticADP, with_noise(load_world("aima-4x3"), 0.3), 500, 10)
    assert share_near_optimal(agents, masked, 0.15) >= 0.8


@pytest.mark.parametrize(
    ("spec", "chances"), [("aima-4x3", [0, 0.1, 0.1, 0.8]), ("frozen-lake-4x4", [0] + [1 / 3] * 3)]
)
def test_it_learns_how_actions_slip(spec, chances):
    _, (agent,), _ = learn(OptimisticADP, load_world(spec), 400, 1)
    assert np.median(np.sort(agent.moves.chances), axis=0) == approx(chances, abs=0.06)


def test_it_shares_little_where_states_have_nothing_in_common():
    _, (agent,), _ = learn(OptimisticADP, load_world("garnet"), 100, 1)
    assert agent.moves.typical_share < 0.2


def test_its_values_approach_the_true_ones():
    world = load_world("grid-city")
    _, (agent,), _ = learn(OptimisticADP, world, 500, 1)
    start = int(world.start.argmax())
    assert agent.values[agent.model.numbers[start]] == approx(world.solve().values[start], abs=0.08)


def learn_together(world, lanes, episodes, told_episodes):
    """One learner for all lanes. Returns the total regret, and whether its policy is near the best."""
    masked = mask_worlds([world], 0, plain_ids=True)
    task = Task(world.mdp.action_count, masked.state_bound, world.mdp.discount, world.max_steps, told_episodes)
    agent = OptimisticADP(task, np.random.default_rng(0))
    run = SimulatedRun(masked, lanes, episodes, 0)
    run_loop(run, LaneAgents([agent], lanes))
    return run.regret.sum(), share_near_optimal([agent], masked, 0.05) == 1


@pytest.mark.parametrize("spec", ["river-swim", "deep-sea", "grid-city"])
def test_it_learns_with_no_limit_on_the_episodes(spec):
    assert learn_together(load_world(spec), 1, 400, told_episodes=0)[1]


def test_lanes_that_feed_one_learner_divide_the_search():
    alone, _ = learn_together(load_world("deep-sea"), 1, 160, 160)
    together, is_near_best = learn_together(load_world("deep-sea"), 8, 20, 20)
    assert is_near_best
    assert together < 4 * alone


def test_it_explores_within_one_endless_episode():
    assert learn_together(load_world("river-swim", max_steps=5000), 1, 1, 1)[1]


@pytest.mark.parametrize("discount", [0.999, 1])
@pytest.mark.parametrize(("episodes", "max_steps"), [(1, 1500), (10, 300)])
def test_it_learns_a_world_that_never_ends_with_hardly_any_discount(discount, episodes, max_steps):
    ring = " ".join(f"{s},0,{(s + 1) % 10},1,{int(s == 9)},no {s},1,{s},1,0,no {s},2,0,1,0,no" for s in range(10))
    _, agents, _ = learn(OptimisticADP, table_world(ring, discount=discount, max_steps=max_steps), episodes, 5)
    for agent in agents:
        laps = agent.model.outcomes["count"] @ agent.model.outcomes["reward"]
        assert laps > 0.7 * episodes * max_steps / 10


def arms_paying_more(offset):
    chances = enumerate((0.6, 0.3, 0.1, 0.1, 0.8))
    return " ".join(f"0,{a},1,{p},{offset + 1},yes 0,{a},1,{1 - p:.1f},{offset},yes" for a, p in chances)


def steps_paying_more(offset):
    pairs = [(s, a) for s in range(5) for a in range(3)]
    return " ".join(
        f"{s},{a},{(s + a + k) % 5},0.5,{offset + (3 * s + 4 * a) % 7 / 7},no" for s, a in pairs for k in (0, 1)
    )


@pytest.mark.parametrize(
    ("rows", "offset"),
    [(arms_paying_more, 100), (arms_paying_more, -1), (arms_paying_more, -100), (steps_paying_more, 100)],
)
def test_a_constant_added_to_every_reward_costs_little(rows, offset):
    worlds = (table_world(rows(added), discount=0.9, max_steps=10) for added in (0, offset))
    plain, shifted = (learn(OptimisticADP, world, 80, 60)[0].mean() for world in worlds)
    assert shifted < 1.4 * plain


@pytest.mark.parametrize("discount", [0, 0.9, 1])
def test_it_finds_the_best_of_hundreds_of_actions(discount):
    rows = " ".join(f"{s},{a},{s + 1},1,{a * 37 % 300},{'yes' if s else 'no'}" for s in (0, 1) for a in range(300))
    _, agents, masked = learn(OptimisticADP, table_world(rows, discount=discount), 320, 1)
    assert share_near_optimal(agents, masked, 0) == 1


def test_a_free_exit_does_not_hide_a_prize_hundreds_of_steps_away():
    corridor = " ".join(f"{s},0,{s + 1},1,-1,no {s},1,{s - 1},1,-1,no" for s in range(1, 300))
    world = table_world(f"0,0,1,1,-1,no 0,1,301,1,0,yes {corridor} 300,0,301,1,1000,yes", discount=1, max_steps=1000)
    _, agents, masked = learn(OptimisticADP, world, 30, 1)
    assert share_near_optimal(agents, masked, 0.01) == 1


def test_one_action_is_enough():
    world = table_world("0,0,0,0.5,1,no 0,0,1,0.5,1,yes", discount=1)
    _, (agent,), _ = learn(OptimisticADP, world, 1000, 1)
    assert agent.knowledge()["values"][0] == approx(2, abs=0.15)


def test_a_restored_learner_does_not_explore_again():
    world = load_world("aima-4x3")
    first, (trained,), _ = learn(OptimisticADP, world, 200, 1)

    class Restored(OptimisticADP):
        def __init__(self, task, rng):
            super().__init__(task, rng)
            self.restore(trained.knowledge())

    second, (agent,), _ = learn(Restored, world, 50, 1, seed=1)
    assert agent.episodes == 250
    assert second < first / 3


def test_a_copy_makes_the_same_choices():
    world = load_world("city")
    _, (trained,), masked = learn(OptimisticADP, world, 10, 1)
    agents = [trained, copy.deepcopy(trained)]
    for agent in agents:
        run_loop(SimulatedRun(masked, 1, 30, 1), LaneAgents([agent], 1))
    assert np.array_equal(agents[0].model.tries, agents[1].model.tries)


def test_a_learner_saved_before_its_first_step_loads():
    task = Task(2, 1024, 0.9, 10, 0)
    agent = OptimisticADP(task, np.random.default_rng(0))
    agent.restore(OptimisticADP(task, np.random.default_rng(0)).knowledge())
    agent.percept(5, agent.actuate(5), 1.0, 6, False)
    assert agent.model.steps == 1


def test_a_learner_saved_in_format_1_goes_on_playing_well():
    with serve(port=0, plain_ids=True) as server:
        result = train(None, server.address, load=ROOT / "tests/data/learner-1-optimistic.npz", episodes=50, seed=1)
    assert result.agent.episodes == 200
    assert result.table().mean() > 0.6
