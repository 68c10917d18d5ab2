"""The debrief's figures, against the score and against runs small enough to work out on paper."""

import re

import numpy as np
import pytest
from pytest import approx

from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import baselines, replay_returns
from env_server.simulation.simulator import Simulator, new_rng_states
from env_server.watch.debrief.legends import legend_of
from env_server.watch.debrief.report import PlayedRun
from env_server.worlds import load_world
from tests.support.helpers import table_world
from tests.support.pages import debrief_of, play_offline

# The best play is good, then bad, and earns 2. Blind play earns 1, so each mistake costs 100 points of an episode.
TWO_CHOICES = "a,good,b,1,1,0 a,bad,b,1,0,0 b,good,end,1,0,1 b,bad,end,1,1,1"


def scripted(world, names, episodes):
    masked = mask_worlds([world], 5)
    seen_as = masked.true_action[0].argsort()
    actions = np.array([seen_as[world.action_names.index(name)] for name in names], np.int32).reshape(-1, 1)
    return debrief_of(PlayedRun(masked, [legend_of(world)], new_rng_states(1, 0), episodes, [actions]))


@pytest.mark.parametrize(
    ("first_moves", "expected"),
    [
        ("g" * 20, {}),
        ("b" * 5 + "g" * 15, {"First tries": 15, "Hardly trying the best action": 10}),
        ("bbb" + "g" * 16 + "b", {"First tries": 15, "Exploring what it already knew": 5}),
        ("ggg" + "b" * 5 + "g" * 12, {"First tries": 15, "Keeping to a worse action": 10}),
        ("g" * 18, {"Episodes not played": 20}),
        ("", {"Episodes not played": 200, "No world scores below 0": -100}),
    ],
)
def test_each_lost_point_is_charged_to_its_cause(first_moves, expected):
    names = [name for move in first_moves for name in ("good" if move == "g" else "bad", "bad")]
    page = scripted(table_world(TWO_CHOICES, discount=1), names, 20)
    assert {name: points for name, points in page.data["losses"].items() if abs(points) > 1e-9} == approx(expected)
    assert page.data["score"] == approx(100 - sum(expected.values()))
    if expected:
        assert f"<strong>{max(expected, key=expected.get).lower()}</strong>" in page.html


def test_an_action_that_is_wrong_only_near_the_step_limit_is_named_so():
    world = table_world("a,wait,a,1,1,0 a,cash,end,1,3,1", discount=1, max_steps=3)
    (mistake,) = scripted(world, ["wait"] * 3, 1).data["worlds"][0]["mistakes"]
    assert (mistake["took"], mistake["better"], mistake["late"], mistake["times"]) == ("wait", "cash", True, 1)


def test_a_mistake_names_only_actions_that_its_state_offers():
    world = table_world("a,fly,b,1,0,0 b,up,c,1,1,0 b,down,c,1,0,0 c,up,end,1,0,1 c,down,end,1,1,1", discount=1)
    page = scripted(world, ["fly", "down", "fly", "fly", "up", "up"], 2)
    mistakes = page.data["worlds"][0]["mistakes"]
    assert [(m["place"], m["took"], m["better"], m["times"]) for m in mistakes] == [
        ("c", "up", "down", 2),
        ("b", "down", "up", 1),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_points_on_the_page_add_up_as_they_are_printed(seed):
    page = debrief_of(play_offline("q-learning", [load_world(f"city:size=6,seed={seed}", max_steps=30)], 20, lanes=2))
    cells = re.findall(r'<td class="number">([^<]+)</td>', page.html)
    *parts, total = [float(cell.replace("−", "-")) for cell in cells]
    assert sum(parts) == approx(total)
    assert total == approx(100 - page.data["score"], abs=0.05)


@pytest.mark.parametrize(
    ("family", "count", "steps"), [("city:size=6", 4, None), ("city:size=6", 4, 70), ("garnet:states=12", 1, None)]
)
def test_the_losses_add_up_and_the_replays_are_of_the_worst_worlds(family, count, steps):
    worlds = [load_world(f"{family},seed={seed}", max_steps=30) for seed in range(count)]
    run = play_offline("q-learning", worlds, 20, lanes=4)
    run = run._replace(actions=[run.actions[0][:40], run.actions[0][40:steps]])
    data = debrief_of(run).data
    returns = replay_returns(Simulator(run.masked, run.rng_states, 20), run.actions)
    assert data["score"] == approx(baselines(run.masked).run_score(returns)[0])
    assert sum(data["losses"].values()) == approx(100 - data["score"])
    assert (data["losses"]["Episodes not played"] > 0) == (steps is not None)
    scores = [world["score"] for world in data["worlds"]]
    assert scores == sorted(scores)
    assert ["replay" in world for world in data["worlds"]] == [True, True, True, False]
    for world in data["worlds"][:3]:
        finished = world["replay"]["tracks"][0]["curve"]["dots"][1][:-1]
        assert finished == approx(returns[world["number"] - 1, : len(finished)], abs=0.01)
        assert world["mistakes"]
        assert all(mistake["took"] != mistake["better"] for mistake in world["mistakes"])
