"""`play`, as a command and in Python."""

import random

import numpy as np
import pytest
from pytest import approx

from agent_client import Agent, play
from tests.support.helpers import agent_client, python, write

pytestmark = pytest.mark.slow


class Fails(Agent):
    def actuate(self, state):
        raise RuntimeError


def test_it_ends_with_the_boards_score_and_the_rounds_address(room, student, ticket):
    text = agent_client("play", "--ticket", ticket, "--round", "final", "--agent", "q-learning")
    score, address = text.splitlines()[-2:]
    assert score == f"Score in 'final': {room.results()[student]['score']:.1f}."
    assert "final" in address
    assert f":{room.board_port}" in address


def test_the_json_and_the_result_have_the_score(room, student, ticket):
    assert play("adp", ticket, "final").score == approx(room.results()[student]["score"])
    found = agent_client("play", "--ticket", ticket, "--json")
    assert found["score"] == approx(room.results("practice")[student]["score"])
    assert (found["agent"], found["already_played"]) == ("adp", False)


def test_a_finished_run_is_not_credited_to_another_agent(ticket, capsys):
    first = play("q-learning", ticket, "final")
    again = play(Fails, ticket, "final")
    assert (again.returns, again.score, again.already_played) == (first.returns, first.score, True)
    assert "was played already" in capsys.readouterr().out
    write("mine.py", "from agent_client import Agent\nclass Mine(Agent):\n    def actuate(self, state): exit(3)")
    command = ["play", "--ticket", ticket, "--round", "final", "--agent", "mine.py:Mine"]
    text = agent_client(*command)
    assert "was played already" in text
    assert "Mine played" not in text
    found = agent_client(*command, "--json")
    assert (found["agent"], found["returns"], found["score"]) == (None, first.returns, first.score)


@pytest.mark.parametrize("round_name", ["final", "practice"])
def test_a_constructor_that_fails_opens_no_run(room, student, ticket, round_name):
    class Broken(Fails):
        def __init__(self, task, rng):
            raise FileNotFoundError("table.npy")

    with pytest.raises(FileNotFoundError):
        play(Broken, ticket, round_name)
    with pytest.raises(FileNotFoundError):  # an abandoned practice run gets its score when the next is opened
        play(Broken, ticket, round_name)
    assert room.results(round_name)[student]["score"] is None


def test_the_agents_file_runs_once(ticket, capsys):
    write("loud.py", "from agent_client.agents.uniform import Random\nprint('loading')\nclass Loud(Random): pass")
    play("loud.py:Loud", ticket)
    assert capsys.readouterr().out.count("loading") == 1


def test_the_callers_global_generators_are_left_as_they_were(ticket):
    class Draws(Agent):
        def actuate(self, state):
            return random.randrange(2) + np.random.randint(2)

    before = (random.getstate(), np.random.get_state()[1].tolist())
    play(Draws, ticket, "final")
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@pytest.mark.parametrize(("body", "sign"), [("return {}[1]", "KeyError"), ("raise KeyboardInterrupt", "")])
def test_a_crash_or_ctrl_c_in_a_scored_round_says_how_to_go_on(ticket, body, sign):
    write("mine.py", f"from agent_client import Agent\nclass Mine(Agent):\n    def actuate(self, state): {body}")
    command = ["-m", "agent_client", "play", "--ticket", ticket, "--round", "final", "--agent", "mine.py:Mine"]
    said = python(*command, check=False).stderr
    assert "run the same command" in said[said.index(sign) :]
