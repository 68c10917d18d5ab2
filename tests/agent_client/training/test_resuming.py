"""A scored run that is interrupted goes on, whatever the agent is like."""

import json
import random
from collections import defaultdict, deque
from types import SimpleNamespace
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

from agent_client import Agent, connect, play, train
from tests.support.helpers import python, write

pytestmark = pytest.mark.slow


class Diarist(Agent):
    """Notes each choice and each action that it is told of, which differ only if a replay has gone astray."""

    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.diary = {"chosen": [], "told": []}

    def actuate(self, state):
        self.diary["chosen"].append(int(self.choose(state)))
        return self.diary["chosen"][-1]

    def percept(self, state, action, reward, next_state, terminated):
        self.diary["told"].append(action)


class UsesItsRng(Diarist):
    def choose(self, state):
        return self.rng.integers(4)


class UsesTheGlobals(Diarist):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.shift = random.randrange(4)

    def choose(self, state):
        return (self.shift + random.randrange(2) + np.random.randint(2)) % 4

    def policy_update(self):
        self.shift = np.random.randint(4)


class CountsVisitsInActuate(Diarist):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.visits = defaultdict(int)

    def choose(self, state):
        self.visits[state] += 1
        return self.visits[state] % 4


def interrupt(agent, ticket, after, **options):
    def stop(training, step):
        if training.steps >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stopped:
        play(agent, ticket, "final", watchers=[stop], **options)
    assert stopped.value.result.score is None


@pytest.mark.parametrize("seed", [None, 5])
@pytest.mark.parametrize("kind", [UsesItsRng, UsesTheGlobals, CountsVisitsInActuate])
def test_an_unchanged_agent_ends_as_if_undisturbed(ticket, kind, seed, caplog):
    """The last agents chose every action of the run themselves, so they alone would have played it the same."""
    for steps in (10, 45):
        interrupt(kind, ticket, steps, seed=seed)
    result = play(kind, ticket, "final", seed=seed)
    assert all(agent.diary["chosen"] == agent.diary["told"] for agent in result.agents)
    assert sum(len(agent.diary["told"]) for agent in result.agents) == result.steps
    assert not caplog.records


@pytest.mark.parametrize("name", ["adp", "optimistic-adp", "q-learning", "monte-carlo"])
def test_a_built_in_agent_repeats_its_choices(ticket, name, caplog):
    interrupt(name, ticket, 50)
    assert play(name, ticket, "final").score is not None
    assert not caplog.records


def test_a_killed_command_resumes_with_numbers_drawn_at_import(ticket):
    write(
        "mine.py",
        """
import os, random
from agent_client import Agent

NOISE = [random.randrange(4) for _ in range(50)]

class Mine(Agent):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.q, self.steps = {}, 0

    def actuate(self, state):
        self.q.setdefault(state, 0)
        self.diary = {"action": random.choice(NOISE)}
        return self.diary["action"]

    def percept(self, state, action, reward, next_state, terminated):
        assert action == self.diary["action"]
        self.q[state] += reward
        self.steps += 1
        if self.steps == 15 and not os.path.exists("killed"):
            open("killed", "w").close()
            os._exit(9)
""",
    )
    command = ["-m", "agent_client", "play", "--ticket", ticket, "--round", "final", "--agent", "mine.py:Mine"]
    assert python(*command, check=False).returncode == 9
    resumed = python(*command, "--json")
    assert [len(lane) for lane in json.loads(resumed.stdout)["returns"]] == [8] * 3
    assert "Resuming" in resumed.stderr
    assert "another action" not in resumed.stderr


class Remembers(Agent):
    """Keeps its last action in the usual ways, and has a generator that nobody can seed."""

    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.own = random.Random()
        self.last = self.pair = None
        self.trail, self.mistakes, self.steps, self.one = [], 0, 0, 1

    def actuate(self, state):
        self.last = self.own.randrange(4)
        self.pair = (state, self.last)
        self.trail.append((state, self.last, "note"))
        return self.last

    def percept(self, state, action, reward, next_state, terminated):
        self.steps += self.one
        self.mistakes += (self.last, self.pair, self.trail[-1]) != (action, (state, action), (state, action, "note"))


def test_an_agent_that_now_chooses_otherwise_remembers_the_actions_really_taken(ticket, caplog):
    interrupt(UsesItsRng, ticket, 50)
    result = play(Remembers, ticket, "final")
    assert [agent.mistakes for agent in result.agents] == [0, 0, 0]
    assert sum(agent.steps for agent in result.agents) == result.steps
    assert "would now choose another action" in caplog.text


def test_a_buffer_of_the_class_and_a_deque_are_corrected_too(ticket):
    class Buffers(Agent):
        trail: ClassVar = []

        def __init__(self, task, rng):
            super().__init__(task, rng)
            self.recent, self.mistakes = deque(maxlen=3), 0

        def actuate(self, state):
            self.trail.append((state, 1))
            self.recent.append((state, 1))
            return 1

        def percept(self, state, action, reward, next_state, terminated):
            self.mistakes += not self.trail[-1] == self.recent[-1] == (state, action)

    interrupt(UsesItsRng, ticket, 50)
    assert [agent.mistakes for agent in play(Buffers, ticket, "final").agents] == [0, 0, 0]


class Move(NamedTuple):
    state: int
    action: int


@pytest.mark.parametrize(
    ("note", "read"),
    [
        (lambda state, action: {"s": state, "a": action}, lambda kept: kept["a"]),
        (lambda state, action: SimpleNamespace(last=SimpleNamespace(a=action)), lambda kept: kept.last.a),
        (lambda state, action: [{"a": action}], lambda kept: kept[-1]["a"]),
        (lambda state, action: [state, action, None], lambda kept: kept[1]),
        (Move, lambda kept: kept.action),
    ],
)
def test_a_note_inside_another_object_is_corrected(ticket, note, read):
    class Nested(Agent):
        kept, mistakes = None, 0

        def actuate(self, state):
            self.kept = note(state, 2)
            return 2

        def percept(self, state, action, reward, next_state, terminated):
            self.mistakes += read(self.kept) != action

    interrupt(UsesItsRng, ticket, 50)
    assert [agent.mistakes for agent in play(Nested, ticket, "final").agents] == [0, 0, 0]


def test_an_action_chosen_ahead_is_corrected_and_a_constant_is_not(ticket):
    class Sarsa(Agent):
        def __init__(self, task, rng):
            super().__init__(task, rng)
            self.action, self.mistakes = None, 0
            self.settings = {"favourite": 2}

        def actuate(self, state):
            if self.action is None:
                self.action = self.settings["favourite"]
            return self.action

        def percept(self, state, action, reward, next_state, terminated):
            self.mistakes += self.action != action
            self.action = self.settings["favourite"]

    interrupt(UsesItsRng, ticket, 50)
    agents = play(Sarsa, ticket, "final").agents
    assert [(agent.mistakes, agent.settings["favourite"]) for agent in agents] == [(0, 2)] * 3


class KnowsOnlyItsOwnChoices(Agent):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        self.totals, self.episode = {}, []

    def actuate(self, state):
        self.totals.setdefault((state, 1), 0)
        return 1

    def percept(self, state, action, reward, next_state, terminated):
        self.totals[state, action] += reward


class FailsAtAnEpisodesEnd(KnowsOnlyItsOwnChoices):
    def percept(self, state, action, reward, next_state, terminated):
        self.episode.append((state, action, reward))

    def policy_update(self):
        for state, action, reward in self.episode:
            self.totals[state, action] += reward
        self.episode.clear()


@pytest.mark.parametrize("steps", [6, 50])  # in the first episodes, and after some
@pytest.mark.parametrize(("kind", "replaced"), [(KnowsOnlyItsOwnChoices, False), (FailsAtAnEpisodesEnd, True)])
def test_an_agent_that_cannot_take_others_actions_still_finishes(room, student, ticket, kind, replaced, steps, caplog):
    interrupt(UsesItsRng, ticket, steps)
    play(kind, ticket, "final")
    assert room.results()[student]["finished"]
    assert ("a new agent goes on" in caplog.text) == replaced


def test_a_bug_shows_again_until_it_is_mended(ticket):
    class Buggy(UsesItsRng):
        mended: ClassVar = False

        def policy_update(self):
            return 1 / self.mended

    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            play(Buggy, ticket, "final")
    Buggy.mended = True
    assert all(agent.diary["chosen"] == agent.diary["told"] for agent in play(Buggy, ticket, "final").agents)


def test_a_run_begun_by_hand_is_finished_by_train(ticket):
    with connect(ticket=ticket, round="final") as env:
        env.reset()
        env.step(0)
        result = train(CountsVisitsInActuate, env)
    assert result.agents[0].diary["told"][0] == 0
    assert all(len(agent.diary["chosen"]) == len(agent.diary["told"]) for agent in result.agents)
    assert result.score is not None
