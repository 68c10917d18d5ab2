import hashlib
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from env_server import load_world
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import baselines
from env_server.worlds.built_in import mix
from mdp_core.mdp import row_entries
from tests.mdp_core.planners.exact import ExactMDP
from tests.support.helpers import env_server, write
from tests.test_docs import blocks, shell


def oracle_of(world):
    """Numbers are rounded to short fractions, which keeps the arithmetic quick."""
    mdp = world.mdp
    state, action, place = row_entries(mdp.begin, mdp.end)
    chances, rewards = ([Fraction(round(x * 10**9), 10**9) for x in of[place]] for of in (mdp.probability, mdp.reward))
    columns = (state.tolist(), action.tolist(), mdp.successor[place].tolist(), chances, rewards, mdp.terminated[place])
    ends = [(s, 0, s, 1, 0, True) for s in np.flatnonzero(mdp.terminal).tolist()]
    return ExactMDP([*zip(*columns, strict=True), *ends], Fraction(str(mdp.discount)))


@pytest.mark.parametrize("family", [*mix.FAMILIES["small"], "deep-sea:size=4", "garnet:states=8"])
def test_the_optimum_agrees_with_the_exact_oracle(family):
    """A policy is optimal if no action improves on its exact values."""
    world = load_world(family, seed=3)
    solution = world.solve()
    oracle = oracle_of(world)
    exact, _ = oracle.evaluate(np.where(world.mdp.terminal, 0, solution.policy).tolist())
    assert solution.values == approx([float(exact[s]) for s in oracle.states], abs=1e-5)

    def backed_up(values):
        best = {}
        for (s, action), reward in oracle.reward.items():
            future = sum(float(p) * values[to] for to, p in oracle.moves[s, action].items())
            best[s] = max(best.get(s, -np.inf), float(reward) + world.mdp.discount * future)
        return [best[s] for s in oracle.states]

    assert backed_up(exact) == approx(solution.values, abs=1e-5)
    within_limit = [0] * len(exact)
    for _ in range(world.max_steps):
        within_limit = backed_up(within_limit)
    assert baselines(mask_worlds([world], 0)).optimal == approx([world.start @ within_limit], abs=1e-5)


def test_the_large_mix_has_one_task_for_all_its_families():
    worlds = draw_worlds("mix:size=large", 14, seed=0)
    assert {world.name for world in worlds} == set(mix.FAMILIES["large"])
    tasks = {(w.mdp.action_count, w.mdp.discount, w.max_steps, mask_worlds([w], 0).state_bound) for w in worlds}
    assert tasks == {(4, 0.98, 40, 1024)}


def test_the_json_in_the_docs_solves():
    ((_, text),) = blocks("worlds.md", "json")
    assert env_server("solve", write("w.json", text), "--json")["start_value"] == approx(0.792 / 0.82)


@pytest.mark.slow
def test_the_family_in_the_docs_works_as_written():
    write("lock.py", next(code for _, code in blocks("worlds.md", "python") if code.startswith("# lock.py")))
    ((_, script),) = blocks("worlds.md", "sh")
    output = shell(script, "")
    assert "Start value" in output
    assert "q-learning" in output


@pytest.mark.parametrize(
    ("family", "digest"),
    [
        ("city", "6223f570027805a9"),
        ("maze:size=8,keys=3", "3cbb19ce46ec5443"),
        ("mix", "779466ef6469ca1a"),
        ("mix:size=large", "0b3c3c0554cd1d76"),
    ],
)
def test_a_seed_keeps_its_world(family, digest):
    """Published figures and users' own depend on it."""
    worlds = [load_world(family, seed=seed) for seed in range(14)]
    described = repr([(world.digest, world.state_names, world.max_steps) for world in worlds])
    assert hashlib.sha256(described.encode()).hexdigest()[:16] == digest
