"""The 95% margin of a run's score."""

import numpy as np
import pytest
from scipy import stats

from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.homework.parts.contest import score_sentence
from env_server.homework.settings import JudgingRules
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import Baselines, baselines
from env_server.simulation.simulator import new_rng_states


def run_score(scores, family):
    return Baselines(np.full(len(scores), 100.0), np.zeros(len(scores)), family).run_score(scores[:, None])


@pytest.mark.parametrize("lanes", [14, 98])
def test_it_covers_the_true_mean_in_95_of_100_runs_of_unlike_families(lanes):
    rng = np.random.default_rng(0)
    means = np.linspace(30, 90, 7)
    family = np.arange(lanes) % 7
    runs = [run_score(rng.normal(means[family], 5), family) for _ in range(2000)]
    assert np.mean([abs(score - 60) <= margin for score, margin in runs]) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("family", [[3, 3, 3, 3], [1, 2, 3, 3]])
def test_one_family_or_too_few_worlds_of_each_give_students_interval(family):
    scores = np.array([10.0, 40.0, 45.0, 80.0])
    low, high = stats.t.interval(0.95, 3, scale=stats.sem(scores))
    assert run_score(scores, np.array(family))[1] == pytest.approx((high - low) / 2)


def test_a_stored_run_of_mix_knows_its_families():
    worlds = SecretWorlds(mask_worlds(draw_worlds("mix", 14, seed=0), 0), new_rng_states(14, 0), [{}] * 14)
    family = baselines(SecretWorlds.unpack(worlds.pack()).masked).family
    assert np.unique(family, return_counts=True)[1].tolist() == [2] * 7


def test_a_margin_that_is_wider_than_the_scale_is_not_shown():
    sentences = [score_sentence(JudgingRules(), 45.3, margin) for margin in (5.0, 575.0)]
    assert [sentence.partition(". ")[0] for sentence in sentences] == ["It scored 45.3 ± 5.0", "It scored 45.3"]
