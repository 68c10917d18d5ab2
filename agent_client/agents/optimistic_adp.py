"""Optimistic ADP: it counts as ADP does, but plans as if what it does not know were good.

It always acts greedily, on a hopeful version of the estimated model. Where hope is wrong, trying corrects it.
`docs/optimistic-adp.md` gives the reason for each part.
"""

import math
from functools import cache

import numpy as np

from agent_client.agent import Task
from agent_client.agents.base.model_based import ModelBased
from agent_client.agents.optimism.hopeful_model import HopefulModel
from agent_client.agents.optimism.moves import Moves
from agent_client.agents.optimism.planning import Planning
from agent_client.agents.optimism.survey import survey
from agent_client.model_storage import grown
from mdp_core.formats.npz import Arrays
from mdp_core.mdp import Plannable, Problem
from mdp_core.planners.bellman import action_values

SURVEY_GROWTH = 1.2  # surveys grow rarer as they grow dearer, so their cost for each step stays level
RECORD = math.sqrt(2)  # a reward this many times the last record calls for a survey at once
EM_ROUNDS = 2  # for each survey
EM_ROUNDS_ON_LOADING = 20


class OptimisticADP(ModelBased):
    """ADP that explores by optimism. It has no settings.

    `model` holds the plain counts. `values` and `policy` are those of the hopeful model, in the world's own units
    of reward. A state with an untried action has the value `cap`.
    """

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        super().__init__(task, rng)
        self.episodes = 0
        self.cap = 1.0
        self.moves = Moves(task.action_count)
        self.hopeful = HopefulModel(0, task.action_count)
        self._planning = Planning(self.hopeful)
        self._untried: dict[int, list[int]] = {}  # for each state that has been acted in
        self._next_survey = 0.0  # in steps
        self._outcomes_used = 0  # how many the model had when a state was last rebuilt
        self._highest_reward = 0.0
        self._lowest_reward = 0.0
        if task is not _REHEARSAL:
            _load_compiled_code()

    def actuate(self, state: int) -> int:
        """An untried action if there is one, since it is worth the cap. Otherwise the hopeful model's best."""
        s = self.model.number(state)
        untried = self._untried.get(s, range(self.task.action_count))
        if untried:
            return untried[int(self.rng.random() * len(untried))]
        self._planning.settle(s, self.values, self.policy, len(self.model.numbers), self.model.steps)
        return self.policy.item(s)

    def percept(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        """Counts the step, and brings the hopeful model up to date if the step has changed it much."""
        model = self.model
        model.count(state, action, reward, next_state, terminated)
        self.make_room()
        s = model.numbers[state]
        self._note_tried(s, action)

        is_record = not RECORD * self._lowest_reward <= reward <= RECORD * self._highest_reward
        if is_record:
            self._highest_reward = max(self._highest_reward, reward)
            self._lowest_reward = min(self._lowest_reward, reward)
        if is_record or model.steps >= self._next_survey:
            self._survey_the_world(EM_ROUNDS)
        elif self._untried[s]:
            pass  # the state is worth the cap, whatever its other actions do
        elif terminated or _is_round(int(model.tries.item(s, action))) or model.outcome_count > self._outcomes_used:
            self._outcomes_used = model.outcome_count
            self.hopeful.rebuild(s, s + 1, model)
            self._planning.note_change(s, self.values, self.policy)

    def policy_update(self) -> None:
        """Only counts the episode, since planning happens step by step."""
        self.episodes += 1

    def make_room(self) -> None:
        """A new state has only untried actions, so it is worth the cap."""
        known = len(self.values)
        if len(self.model.numbers) > known:
            super().make_room()
            self.values[known:] = self.cap
            self.hopeful.pairs = grown(self.hopeful.pairs, len(self.values))

    def estimate(self) -> Plannable:
        """The counts, with what the states share but with no hope. Plain counts would trust a few lucky tries."""
        if not self.model.steps:
            return self.model
        states = len(self.model.numbers)
        fresh = HopefulModel(states, self.task.action_count)
        fresh.rebuild_all(self.model, self.moves, survey(self.model, self.task, self.episodes))
        return Problem(fresh.without_hope(states), self.task.discount)

    def knowledge(self) -> Arrays:
        """The counts, and the best policy, values and action values for `estimate`."""
        knowledge = super().knowledge()
        knowledge["q"] = action_values(self.estimate().rows, self.task.discount, knowledge["values"])
        terminations = self.model.outcomes["count"] @ self.model.outcomes["terminated"]
        return knowledge | {"episodes": np.array([self.episodes, terminations], np.int64)}

    def restore(self, knowledge: Arrays) -> None:
        """Works out all else again from the counts."""
        super().restore(knowledge)
        self.episodes = int(knowledge["episodes"][0])
        self.hopeful.pairs = grown(self.hopeful.pairs, len(self.values))
        for s, action in np.argwhere(self.model.tries).tolist():
            self._note_tried(s, action)
        if self.model.steps:
            self.cap = survey(self.model, self.task, self.episodes).cap  # so that the saved values are not rescaled
            self._survey_the_world(EM_ROUNDS_ON_LOADING)

    def _note_tried(self, s: int, action: int) -> None:
        if s not in self._untried:
            self._untried[s] = list(range(self.task.action_count))
            self._planning.note_new_state()
        if action in self._untried[s]:
            self._untried[s].remove(action)

    def _survey_the_world(self, em_rounds: int) -> None:
        """Estimates again what all states share, then every state, and then their values."""
        surveyed = survey(self.model, self.task, self.episodes)
        self._next_survey = SURVEY_GROWTH * (self.model.steps + 1)
        if surveyed.sharing:
            for _ in range(em_rounds):
                self.moves.learn(self.model)
        self.hopeful.rebuild_all(self.model, self.moves, surveyed)

        self.values *= surveyed.cap / self.cap
        self.cap = surveyed.cap
        states = len(self.model.numbers)
        self.values[states:] = self.cap
        self._planning.sweep(surveyed, self.values[:states], self.policy[:states])


def _is_round(tries: int) -> bool:
    """True for 1 to 8, 10, 12, 14, 16, 20, 24 and so on: four times for each doubling."""
    spacing = 1 << max(tries.bit_length() - 3, 0)
    return tries % spacing == 0


_REHEARSAL = Task(action_count=1, state_bound=2, discount=0.5, max_steps=2, episodes=1)


@cache
def _load_compiled_code() -> None:
    """Plays a few steps before the first episode, so that no run waits for the compiled loops midway."""
    agent = OptimisticADP(_REHEARSAL, np.random.default_rng(0))
    for next_state in (0, 1, 0):
        agent.percept(0, agent.actuate(0), 0.0, next_state, False)
