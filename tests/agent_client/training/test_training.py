"""Training through the command and the Python API, with real servers."""

import csv
import json
import logging
import random
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from agent_client import Agent, UserError, connect, train
from env_server import serve
from tests.support.helpers import ROOT, agent_client, env_server, python, write

LEARNERS = ["adp", "optimistic-adp", "q-learning", "monte-carlo"]


@pytest.mark.parametrize("agent", [*LEARNERS, "random"])
def test_equal_seeds_give_equal_results(grid_city, agent):
    def returns(seed):
        return agent_client(
            "train", grid_city.address, "--agent", agent, "--episodes", 15, "--repeats", 2, "--seed", seed, "--json"
        )["returns"]

    assert returns(1) == returns(1) != returns(2)


@pytest.mark.slow
def test_a_seed_repeats_a_local_run_too():
    assert (
        train("adp", local="city", episodes=5, seed=3).returns == train("adp", local="city", episodes=5, seed=3).returns
    )


@pytest.mark.parametrize(("option", "learners"), [("lanes", 1), ("repeats", 6)])
def test_each_lane_plays_its_episodes_and_every_step_reaches_an_agent(grid_city, option, learners):
    class Counting(Agent):
        mixes_lanes, steps, total, episodes = True, 0, 0.0, 0

        def actuate(self, state):
            return self.rng.integers(4)

        def percept(self, state, action, reward, next_state, terminated):
            assert [type(x) for x in (state, action, reward, next_state, terminated)] == [int, int, float, int, bool]
            self.steps, self.total = self.steps + 1, self.total + reward

        def policy_update(self):
            self.episodes += 1

    result = train(Counting, grid_city.address, episodes=7, **{option: 6})
    assert (len(result.agents), result.table().shape) == (learners, (6, 7))
    assert sum(agent.steps for agent in result.agents) == result.steps
    assert sum(agent.episodes for agent in result.agents) == 42
    assert [agent.total for agent in result.agents] == approx(result.table().reshape(learners, -1).sum(axis=1))


def test_a_watcher_sees_each_step_after_the_agents_have_learned_from_it(grid_city):
    class Totals(Agent):
        total, episodes = 0.0, 0

        def actuate(self, state):
            return self.rng.integers(4)

        def percept(self, state, action, reward, next_state, terminated):
            self.total += reward

        def policy_update(self):
            self.episodes += 1

    totals, counts = np.zeros(2), []

    def watch(training, step):
        totals[:] += step.rewards
        assert [agent.total for agent in training.agents] == totals.tolist()
        assert sum(agent.episodes for agent in training.agents) == training.episodes
        counts.append((training.steps, training.episodes, training.total_episodes, training.replaying))

    result = train(Totals, grid_city.address, episodes=3, repeats=2, watchers=[watch])
    assert counts[-1] == (result.steps, 6, 6, False)


def test_train_opens_one_run(caplog):
    with serve(port=0) as server, caplog.at_level(logging.INFO, "env_server"):
        train("random", server.address, episodes=2, repeats=3)
    assert [record.getMessage().split(", for")[0] for record in caplog.records] == ["run 1: 3 lane(s), 2 episodes"]


def test_a_seed_repeats_an_agent_that_uses_the_global_generators(grid_city):
    class Draws(Agent):
        def actuate(self, state):
            return random.randrange(2) + 2 * np.random.randint(2)

    first, second = (train(Draws, grid_city.address, episodes=5, seed=2**40).returns for _ in range(2))
    assert first == second


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_connection_can_be_played_by_hand_after_a_training(plain_city, repeats):
    with connect(plain_city.address) as env:
        train("random", env, episodes=2, repeats=repeats)
        with pytest.raises(UserError, match="Call reset"):
            env.state  # noqa: B018
        for _ in range(3):
            assert env.reset() == 8
            while not any(env.step(1)[2:]):
                pass


def test_repeats_of_a_loaded_learner_share_no_array(grid_city):
    class Tally(Agent):
        def actuate(self, state):
            return 0

        def policy_update(self):
            self.values += 1

        def knowledge(self):
            return {"states": [0], "policy": [0], "values": self.values}

        def restore(self, knowledge):
            self.values = knowledge["values"]

    Tally.values = np.zeros(1)
    train(Tally, grid_city.address, episodes=1).save("tally.npz")
    result = train(Tally, grid_city.address, episodes=1, repeats=2, load="tally.npz")
    assert [agent.values[0] for agent in result.agents] == [2, 2]


def test_save_if_possible_saves_only_an_agent_that_has_knowledge(grid_city):
    for agent in ("random", "q-learning"):
        agent_client(
            "train", grid_city.address, "--agent", agent, "--episodes", 1, "--save-if-possible", f"{agent}.npz"
        )
    assert [path.name for path in Path().glob("*.npz")] == ["q-learning.npz"]


def test_the_suggested_command_can_be_pasted():
    assert "my agent.py:MyAgent" in [word.strip('"') for word in shlex.split(agent_client("new", "my agent.py"))]


def test_lanes_are_refused_to_an_agent_that_has_not_declared_them(grid_city):
    assert "mixes_lanes" in agent_client("train", grid_city.address, "--agent", "monte-carlo", "--lanes", 2, fails=True)


def test_the_random_agents_batch_form_is_uniform_and_respects_finished_lanes():
    with serve("deep-sea:size=2", port=0) as server:
        returns = train("random", server.address, episodes=4, lanes=1000, seed=1).table()
    assert (returns > 0.5).mean() == approx(0.25, abs=0.03)


@pytest.mark.slow
def test_the_files_match_the_json(plain_city):
    outputs = ["--returns", "r.csv", "--plot", "c.png", "--trials", "t.csv", "--save", "l.npz", "--save", "p.csv"]
    found = agent_client("train", plain_city.address, "--episodes", 200, "--seed", 1, "--json", *outputs)
    with open("r.csv") as file:
        assert [float(row["return"]) for row in csv.DictReader(file)] == found["returns"][0]
    with open("t.csv") as file:
        assert len(list(csv.DictReader(file))) == found["steps"]
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    saved = np.load("l.npz", allow_pickle=False)
    assert saved["count"].sum() == found["steps"]
    assert dict(zip(saved["states"], saved["policy"], strict=True))[8] == 1
    assert "8,1," in Path("p.csv").read_text()
    assert agent_client("passive", "t.csv", "--json")["transitions"]["8"]["1"]["9"] == approx(0.8, abs=0.08)


@pytest.mark.parametrize("agent", LEARNERS)
@pytest.mark.slow
def test_a_saved_learner_goes_on_or_plays_greedily(grid_city, agent):
    first = train(agent, grid_city.address, episodes=250, seed=1)
    first.save("learner.npz")
    again = train(None, grid_city.address, load="learner.npz", episodes=1, seed=2)
    greedy = train(None, grid_city.address, load="learner.npz", greedy=True, episodes=20, lanes=10, seed=3)
    assert type(again.agent) is type(first.agent)
    if "adp" in agent:
        assert again.agent.model.steps == first.steps + again.steps
    assert greedy.table().mean() > 0.55  # random play gets about -1.2


def test_other_labels_are_refused_with_the_remedy(grid_city, plain_city):
    result = train("adp", grid_city.address, episodes=3)
    result.save("learner.npz")
    for options in ([], ["--greedy"]):
        assert "same --seed" in agent_client("train", plain_city.address, "--load", "learner.npz", *options, fails=True)
    with pytest.raises(UserError, match="same --seed"):
        train(result.agent, plain_city.address)


def test_a_setting_that_is_given_wins_over_the_saved_one(grid_city):
    train("adp:xi=0.5", grid_city.address, episodes=3).save("learner.npz")
    epsilons = [
        train(a, grid_city.address, load="learner.npz", episodes=1).agent.epsilon for a in (None, "adp:epsilon=0.5")
    ]
    assert epsilons == [1 / 16, 1 / 4]


def test_a_learner_saved_in_format_1_still_loads():
    with serve(port=0, plain_ids=True) as server:
        saved = ROOT / "tests/data/learner-1.npz"
        assert train(None, server.address, load=saved, episodes=50, seed=1).table().mean() > 0.6


@pytest.mark.parametrize("agent", ["passive-adp", "direct-utility"])
@pytest.mark.slow
def test_passive_agents_learn_the_values_of_the_policy_that_solve_wrote(grid_city, agent):
    truth = env_server("solve", "grid-city", "--seed", 7, "--policy", "best.csv", "--json")
    found = agent_client(
        "train", grid_city.address, "--agent", agent, "--policy", "best.csv", "--episodes", 400, "--seed", 1, "--json"
    )
    with connect(grid_city.address) as env:
        assert found["values"][str(env.reset())] == approx(truth["start_value"], abs=0.02)


def test_a_state_missing_from_the_policy_is_named(plain_city):
    policy = write("p.csv", "State;Action\n9;1\n")
    assert "no action for state 8" in agent_client(
        "train", plain_city.address, "--agent", "passive-adp", "--policy", policy, fails=True
    )


@pytest.mark.slow
def test_the_starter_learns_and_is_never_overwritten(grid_city):
    agent_client("new")
    found = agent_client(
        "train",
        grid_city.address,
        "--agent",
        "my_agent.py:MyAgent",
        "--set",
        "epsilon=0.2",
        "--episodes",
        200,
        "--seed",
        1,
        "--json",
    )
    assert np.mean(found["returns"][0][-50:]) > 0.6
    assert "already exists" in agent_client("new", fails=True)


def agent_file(body):
    path = write("mine.py", f"from agent_client import Agent\nclass Mine(Agent):\n    {body}")
    return f"{path}:Mine"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def actuate(self, state): return 4", "returned 4, but the actions are 0 to 3"),
        ("def actuate(self, state): return -1", "returned -1"),
        ("def actuate(self, state): return 1.0", "whole number"),
        ("def actuate(self, state): pass", "return statement"),
        ("def actuate(state): return 0", "def actuate(self, state)"),
        ("def act(self, state): return 0", "needs the method"),
        ("actuate = lambda self, s: 0\n    def percept(self, s, a, r, s2): pass", "next_state, terminated)"),
        ("actuate = lambda self, s: 0\n    def precept(self, s, a, r, s2, end): pass", "precept is never called"),
        ("actuate = lambda self, s: 0\n    def perceive(self, s, a, r, s2, end): pass", "perceive is never called"),
        ("actuate = lambda self, s: 0\n    def update_policy(self): pass", "update_policy is never called"),
        ("actuate = lambda self, s: 0\n    def __init__(self): pass", "must take (self, task, rng)"),
        ("actuate = lambda self, s: 0\n    def __init__(self, task, rng): pass", "super().__init__"),
    ],
)
def test_a_mistake_in_an_agent_is_named(grid_city, body, message):
    assert message in agent_client("train", grid_city.address, "--agent", agent_file(body), fails=True)


def test_a_helper_may_have_a_name_like_a_methods(grid_city):
    class Helped(Agent):
        updates = 0

        def actuate(self, state):
            return 0

        def percept(self, state, action, reward, next_state, terminated):
            self.update_policy()

        def update_policy(self):
            self.updates += 1

    result = train(Helped, grid_city.address, episodes=1)
    assert result.agents[0].updates == result.steps


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--agent", "mine.py:Min"], "Did you mean 'Mine'"),
        (["--agent", "mine.py"], "Name the class"),
        (["--agent", "yours.py:Mine"], "no file yours.py"),
        (["--agent", "nomodule:Mine"], "no module"),
        (["--agent", "qlearning"], "Did you mean 'q-learning'"),
        (["--set", "xy=1"], "no setting 'xy'"),
        (["--set", "xi=2"], "from 0 to 1"),
        (["--set", "xi=0,9"], "Write decimals with a point"),
        (["--local", "--quiet"], "--local needs a world"),
        (["--set", "planner=magic"], "no planner"),
        (["--lanes", 2, "--repeats", 2], "not both"),
        (["--lanes", 5000], "at most 4,096"),
        (["--agent", "passive-adp"], "--policy"),
        (["--agent", "random", "--save", "x.npz"], "nothing to save"),
        (["--plot", "nowhere/x.png"], "does not exist"),
        (["--load", "mine.py"], "not a saved learner"),
    ],
)
def test_a_mistake_in_the_command_is_named(grid_city, options, message):
    agent_file("def actuate(self, state): return 0")
    assert message in agent_client("train", grid_city.address, *options, fails=True)


@pytest.mark.slow
def test_an_agents_own_error_keeps_its_traceback_and_its_prints_stay_out_of_the_json(grid_city):
    command = ["-m", "agent_client", "train", grid_city.address, "--episodes", 1, "--json", "--agent"]
    assert json.loads(python(*command, agent_file("def actuate(self, state): return print('hello') or 1")).stdout)[
        "steps"
    ]
    assert (
        'mine.py", line 3'
        in python(*command, agent_file("def actuate(self, state): return 1 // 0"), check=False).stderr
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.slow
def test_ctrl_c_still_saves_what_was_learned(grid_city):
    command = [
        sys.executable,
        "-m",
        "agent_client",
        "train",
        grid_city.address,
        "--episodes",
        "999999",
        "--save",
        "kept.npz",
        "--show-steps",
        "400",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as training:
        for _ in range(400):
            training.stdout.readline()
        training.send_signal(signal.SIGINT)
        assert "Traceback" not in training.communicate()[1]
    assert np.load("kept.npz")["count"].sum() >= 400


@pytest.mark.slow
def test_the_demo_ends_near_the_optimum():
    text = python("-m", "env_server", "demo", "--seed", 1).stdout
    assert (
        text.index("->  state")
        < text.index("optimal policy")
        < text.index("true probability")
        < text.index("a gap of 0.")
    )
    assert Path("demo.png").stat().st_size > 50_000


@pytest.mark.parametrize(("world", "agent"), [("river-swim", "optimistic-adp"), ("aima-4x3", "q-learning")])
@pytest.mark.slow
def test_the_demo_takes_other_worlds_and_agents(world, agent):
    found = json.loads(
        python("-m", "env_server", "demo", world, "--agent", agent, "--seed", 2, "--episodes", 300, "--json").stdout
    )
    assert 0.8 * found["optimal_return"] < found["learned_return"] <= found["optimal_return"] + 1e-9


def test_both_commands_print_the_proto():
    assert agent_client("proto") == env_server("proto") == (ROOT / "protos/blackbox/v1/environment.proto").read_text()
