import numpy as np
import pytest

from env_server.contest.results.separation import AgentCheck, advice
from env_server.simulation.scoring import run_deviation


@pytest.mark.parametrize(
    ("scores", "spread", "reason"),
    [
        ((3, 1, 0), 1, "none learns enough"),
        ((50, 2, 1), 1, "Neither learns enough"),
        ((97, 96), 1, "too easy for both"),
        ((95, 40), 1, "better still"),
        ((50, 45), 3, "About 29 lanes"),  # 10 × (2 × √18 / 5)² is 28.8
        ((50, 49.5), 1, "more lanes would not help"),
        ((50, 47), 9, "more lanes would not help"),
    ],
)
def test_check_says_why_a_round_cannot_separate_agents(scores, spread, reason):
    ranked = [AgentCheck(f"agent {score}", score, spread, 0) for score in scores]
    assert reason in " ".join(advice(ranked, lanes=10, most_lanes=1000))


def test_agents_that_lie_well_apart_need_no_advice():
    assert advice([AgentCheck("a", 80, 2, 0), AgentCheck("b", 40, 2, 0), AgentCheck("c", 0, 0, 0)], 10, 1000) == []


@pytest.mark.parametrize("lanes", [1, 4, 6])
def test_the_deviation_of_a_run_is_that_of_evenly_dealt_lanes(lanes):
    rng = np.random.default_rng(0)
    means = np.array([10, 40, 90])
    family = np.arange(3000) % 3
    runs = [rng.normal(means[np.resize(rng.permutation(3), lanes)], 5).mean() for _ in range(3000)]
    found = run_deviation(rng.normal(means[family], 5), family.astype(str).tolist(), lanes)
    assert found == pytest.approx(np.std(runs), rel=0.06)
