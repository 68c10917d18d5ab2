"""The suite's worlds, what its skills measure, and `compare --suite`."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import distributed
import numpy as np
import pytest
from pytest import approx

from agent_client import Task
from agent_client.training.factory import AgentFactory
from agent_client.training.lane_agents import LaneAgents
from agent_client.training.loop import run_loop
from env_server.cli.compare import BUILT_IN
from env_server.evaluation import compare
from env_server.evaluation.agent_process import agent_seed
from env_server.evaluation.measure import Measurement
from env_server.evaluation.repeats import Batch, Repeats
from env_server.server.open_runs import seeded_rng_states
from env_server.simulation.masking import mask_worlds
from env_server.simulation.scoring import Baselines, baselines, worth_scoring
from env_server.simulation.simulator import Simulator
from env_server.suite import kept_results, skills
from env_server.suite.card import play_suite, skill_score
from env_server.suite.skills import SKILLS
from mdp_core.formats.notes import InputNote
from mdp_core.protocol.steps import ended_lanes
from tests.support import flawed_agents
from tests.support.browser import chromium, serious_violations
from tests.support.helpers import ROOT, SimulatedRun, env_server, write

LACKING = {
    "basics": flawed_agents.NeverSettles,
    "exploration": flawed_agents.Dithers,
    "noise": flawed_agents.TrustsTheLastReward,
    "scale": flawed_agents.ExpectsRewardsNearOne,
    "risk": flawed_agents.IgnoresRareDisasters,
    "size": flawed_agents.HasRoomForFewStates,
    "never-ending": flawed_agents.SettlesOnlyAtEndings,
}
FAILS_IN_LONG_EPISODES = """
from agent_client import Agent

class Mine(Agent):
    def __init__(self, task, rng, name):
        super().__init__(task, rng)
        if task.max_steps > 100:
            raise ValueError(name)
    def actuate(self, state):
        return 0
"""
MARKUP = "<img src=x><b>$x$"


def measure_with_no_wire(batch, agent, timeout=None):
    """The same labels, luck and seeds as across the wire, and so the same regret, in half the time."""
    worlds, episodes = batch.repeats
    masked = mask_worlds(worlds, batch.seed)
    seed = agent_seed(batch.seed)
    run = SimulatedRun(masked, len(worlds), episodes, 0)
    run.simulator = Simulator(masked, seeded_rng_states(len(worlds), batch.seed, seed), episodes)
    task = Task(masked.mdp.action_count, masked.state_bound, masked.mdp.discount, masked.max_steps, episodes)
    agents = LaneAgents(AgentFactory(agent).make(task, len(worlds), seed), len(worlds))
    so_far = np.zeros((len(worlds), episodes + 1))

    def note_regret(step):
        if (ended := ended_lanes(step.outcomes)).size:
            so_far[ended, run.simulator.lanes["episode"][ended]] = run.regret[ended]

    run_loop(run, agents, [note_regret])
    return Measurement(np.diff(so_far), np.diff(so_far), np.zeros(len(worlds)))


def card_of(*agents, seed=0, built_in=()):
    with ThreadPoolExecutor(1) as pool:
        return play_suite(agents, seed, 60, pool, lambda done, total: None, built_in)


@pytest.fixture
def short_suite(monkeypatch):
    """Two of the skills, with fewer episodes."""
    shortened = [skill._replace(episodes=4) for skill in SKILLS if skill.name in ("risk", "never-ending")]
    monkeypatch.setattr(skills, "SKILLS", shortened)


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.mark.slow
def test_the_worlds_are_those_of_this_version():
    """If a family has to change, give the suite a new version, and measure the table in the docs again."""
    runs = [(skill.worlds(), skill.episodes) for skill in SKILLS]
    assert (skills.VERSION, skills.fingerprint(runs)) == (1, skills.FINGERPRINT) == (1, "88605b182459")
    for worlds, _ in runs:
        assert len(worth_scoring(baselines(mask_worlds(worlds, 0)))) == len(worlds)


def test_a_score_runs_from_blind_play_to_no_regret():
    marks = Baselines(optimal=np.array([10.0, 1.0]), blind=np.array([6.0, -1.0]), family=np.zeros(2, int))
    assert skill_score(marks, np.zeros((2, 3))).score == 100
    found = skill_score(marks, np.array([[2.0, 0.0], [9.0, 0.0]]))
    assert found.score == approx((75 + 0) / 2)
    assert found.curve.tolist() == [0, 100]


@pytest.mark.slow
@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.name)
def test_an_agent_that_lacks_only_that_skill_scores_far_lower(skill):
    worlds = skill.worlds()[::3]
    marks = baselines(mask_worlds(worlds, 0))
    batch = Batch(Repeats(worlds, skill.episodes), 0)
    capable = skill_score(marks, measure_with_no_wire(batch, flawed_agents.Capable).regret)
    lacking = skill_score(marks, measure_with_no_wire(batch, LACKING[skill.name]).regret)
    assert lacking.score < capable.score - 25


@pytest.mark.slow
def test_the_table_in_the_docs_is_up_to_date(monkeypatch):
    """Other computers round differently, which changes the luck. So a score may be off by a few points."""
    page = (ROOT / "docs/comparing.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w-]+)` \|((?: \d+ \|)+)$", page, re.MULTILINE)
    monkeypatch.setattr(compare, "measure_batch", measure_with_no_wire)
    found = card_of(*BUILT_IN).summary()
    assert f"| Suite {found['suite']} |" in page
    assert [agent for agent, _ in rows] == list(found["skills"])
    for agent, cells in rows:
        measured = [*found["skills"][agent].values(), found["overall"][agent]]
        assert list(map(int, re.findall(r"\d+", cells))) == approx(measured, abs=3), agent


@pytest.mark.slow
def test_other_worlds_are_told_and_dask_gives_the_same_card(short_suite, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(compare, "measure_batch", measure_with_no_wire)
        with pytest.warns(InputNote, match="not the worlds of suite 1"):
            local = card_of("q-learning").summary()
    assert local["suite"].startswith("1+")
    with distributed.LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster:
        arguments = ["--agent", "q-learning", "--alone", "--json", "--dask", cluster.scheduler_address]
        found = env_server("compare", "--suite", *arguments)
    assert found["skills"]["q-learning"] == approx(local["skills"]["q-learning"])
    for result, expected in zip(found["results"], local["results"], strict=True):
        assert result["regrets"] == approx(expected["regrets"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:These are not the worlds")
def test_built_in_agents_play_again_only_if_their_results_could_differ(short_suite, monkeypatch, tmp_path):
    measure = mock.Mock(side_effect=measure_with_no_wire)
    monkeypatch.setattr(compare, "measure_batch", measure)
    monkeypatch.setattr(kept_results, "INSTALLED_IN", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cards = []

    def plays(seed=0):
        measure.reset_mock()
        cards.append(card_of("random", seed=seed, built_in=["q-learning"]).summary())
        played = {call.args[1] for call in measure.call_args_list}
        assert "random" in played
        return "q-learning" in played

    assert plays()
    assert not plays()
    assert cards[0] == cards[1] == card_of("random", "q-learning").summary()
    write("blackbox-mdp-suite/q-learning.npz", "damaged")
    assert plays()
    Path("agent_client").mkdir()
    write("agent_client/edited.py", "XI = 0.9")
    assert plays()
    assert plays(seed=1)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "agent_client" / "edited.py"))  # no folder can be made there
    assert plays()


@pytest.mark.filterwarnings("ignore:These are not the worlds")
def test_a_built_in_agents_failure_is_not_kept(short_suite, monkeypatch, tmp_path):
    monkeypatch.setattr(compare, "measure_batch", mock.Mock(side_effect=MemoryError))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert card_of(built_in=["adp"]).overall("adp") is None
    assert not list(tmp_path.rglob("*.npz"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--suite", "--episodes", 5], "--episodes cannot go with --suite"),
        (["--suite", "--reward-noise", 1], "--reward-noise cannot go with --suite"),
        (["--report", "card.html"], "--report needs --suite"),
        (["--suite", "--report", "missing/card.html"], "missing"),
    ],
)
def test_options_that_cannot_work_are_refused_at_once(arguments, message):
    assert message in env_server("compare", *arguments, fails=True)


@pytest.mark.slow
@pytest.mark.browser
def test_the_page_shows_a_failure_and_markup_as_text_and_fits_a_phone(short_suite, page):
    write("mine.py", FAILS_IN_LONG_EPISODES)
    mine = f"mine.py:Mine:name='{MARKUP}'"
    assert "1 of 4 jobs failed" in env_server("compare", "--suite", "--alone", "--agent", mine, "random", fails=True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url := Path("report.html").resolve().as_uri())
    assert page.inner_text(".remark h2") == f"{mine} failed at never-ending"
    assert f"ValueError: {MARKUP}" in page.inner_text(".remark pre")
    assert page.locator("img, b, script").count() == 0
    assert page.locator("polyline").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert requests == [url]
    assert not serious_violations(page)
