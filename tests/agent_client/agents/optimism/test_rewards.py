"""Telling rewards from noise, on outcomes whose true means are known."""

import numpy as np
import pytest
from pytest import approx

from agent_client.agents.optimism.rewards import denoised, reward_groups
from agent_client.model_storage import OUTCOME_RECORD

TRIES = 20


def counted(means, deviation, terminated=False):
    samples = np.random.default_rng(1).normal(means, deviation, (TRIES, len(means)))
    outcomes = np.zeros(len(means), OUTCOME_RECORD)
    outcomes["count"] = TRIES
    outcomes["reward"] = samples.mean(axis=0) if deviation else means
    outcomes["squared_deviations"] = TRIES * samples.var(axis=0) if deviation else 0
    outcomes["terminated"] = terminated
    return outcomes


def test_a_cost_far_below_the_noise_shows_in_all_outcomes_together():
    groups, rewards = reward_groups(counted([-0.04] * 200 + [1], 0.3))
    assert groups[0]["noise"] == approx(0.09, rel=0.1)
    assert len(set(rewards[:-1])) == 1
    assert rewards[0] == approx(-0.04, abs=0.015)
    assert rewards[-1] == approx(1, abs=0.2)


def test_noise_alone_is_no_reward():
    assert not reward_groups(counted([0] * 200, 0.3))[1].any()


def test_noisy_endings_leave_exact_steps_as_they_are():
    outcomes = np.concatenate([counted([-1, -2, 3], 0), counted([0, 1000], 100, terminated=True)])
    assert reward_groups(outcomes)[1][:3].tolist() == [-1, -2, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("means", "largest_ratio"),
    [([-0.04] * 200 + [1, -1], 0.2), (np.linspace(-1, 1, 200), 1.05)],
    ids=["alike", "spread"],
)
def test_denoising_helps_where_rewards_are_alike_and_does_no_harm_elsewhere(means, largest_ratio):
    outcomes = counted(means, 0.3)
    group = reward_groups(outcomes)[0][0]
    estimates = np.array([denoised(o["reward"], o["count"], o["squared_deviations"], group)[0] for o in outcomes])
    assert np.mean((estimates - means) ** 2) < largest_ratio * np.mean((outcomes["reward"] - means) ** 2)
