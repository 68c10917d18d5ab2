import numpy as np
import pytest
from pytest import approx

from env_server import from_table
from env_server.simulation.baseline_values import baseline_values
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from mdp_core.planners import finite_horizon

ONE_ACTION_AT_B = from_table({"a": [[(1, "b", 1, False)], [(1, "a", 0, True)]], "b": {1: [(1, "a", -3, False)]}})


@pytest.mark.parametrize("steps", [1, 6, 41])
@pytest.mark.parametrize("spec", ["mix", ["garnet:states=6,actions=7", "deep-sea:size=3", ONE_ACTION_AT_B]])
def test_each_column_is_what_the_planner_gives_for_its_policy(spec, steps):
    masked = mask_worlds(draw_worlds(spec, 7, seed=0, scored=False), 0)
    mdp = masked.mdp
    repeating = [np.full(mdp.state_count, action) for action in range(mdp.action_count)]
    policies = ["optimal", np.full(mdp.begin.shape, 1 / mdp.action_count), *repeating]
    expected = np.column_stack([finite_horizon(mdp, steps, policy) for policy in policies])
    assert baseline_values(mdp.rows, mdp.discount, steps, masked.first_state) == approx(expected, abs=1e-9)
