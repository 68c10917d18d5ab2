"""A person at the terminal."""

import pytest

from tests.support.helpers import python

pytestmark = pytest.mark.slow


def typing(server, answers, *options):
    command = ("-m", "agent_client", "train", server.address, "--agent", "human", *options)
    return python(*command, input=answers.replace(" ", "\n"), check=False)


def test_it_asks_again_after_a_slip_shows_its_notes_and_stops_on_request(plain_city):
    done = typing(plain_city, "up 4 ? " + "2 " * 3 + "q ", "--seed", 1)
    assert "State 8 (new). Action 0-3:" in done.stdout
    assert done.stdout.count("Type a number from 0 to 3") == 2
    assert "You have tried nothing here yet." in done.stdout
    assert done.stdout.count("reward -0.04") == 3
    assert done.returncode == 0
    assert "Aborted" not in done.stderr


def test_it_reports_each_episode(plain_city):
    done = typing(plain_city, "0 1 " * 200, "--episodes", 2)
    assert done.returncode == 0
    assert done.stdout.count("with a total reward of") == 2


def test_with_no_input_it_says_where_it_can_be_played(plain_city):
    done = typing(plain_city, "")
    assert done.returncode == 1
    assert "Play it at a terminal" in done.stderr
