"""Which agent to train, checked before any run is opened."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agent_client.agent import Agent, Task, implements
from agent_client.catalog import BUILT_IN, DEFAULT_AGENT, SLOW_TO_COMPILE
from agent_client.training.loader import agent_class, check_settings, name_of
from mdp_core.errors import UserError
from mdp_core.formats import saved_learners
from mdp_core.formats.specs import parse_options, split_spec

AgentChoice = str | type[Agent] | Agent | None

GREEDY = "agent_client.agents.base.following:Greedy"


class AgentFactory:
    """Makes agents of one class, with the same settings.

    `agent` is a name, a class or an agent that is to go on learning. `load` is a saved learner to start from, and
    `greedy` only follows its policy. `encoding` is that of a policy's file.
    """

    def __init__(
        self,
        agent: AgentChoice,
        settings: Mapping[str, Any] | None = None,
        load: str | Path | None = None,
        greedy: bool = False,
        encoding: str | None = None,
    ) -> None:
        self.settings = {key: _plain(value) for key, value in (settings or {}).items()}
        self._given: Agent | None = None
        self._saved: saved_learners.SavedLearner | None = None
        self._labels_id = ""  # of what the agents know from the start
        self._source = "This agent's knowledge"
        self.kind = self._choose_class(agent, load, greedy)
        self.name = name_of(self.kind)
        self._arguments = dict(self.settings)
        if self._given is None:
            if self.kind.follows_policy:
                self._read_policy(encoding)
            check_settings(self.kind, self._arguments)

    def load_compiled_code(self) -> None:
        """Makes a built-in planning agent and drops it. The time to do this is while a local server is starting."""
        if self.name in SLOW_TO_COMPILE:
            task = Task(action_count=1, state_bound=2, discount=0.5, max_steps=2, episodes=1)
            self.kind(task, np.random.default_rng(0), **self._arguments)

    def make(self, task: Task, count: int, seed: int | None) -> list[Agent]:
        """`count` agents, each with a generator of its own."""
        if self._given is not None and count > 1:
            raise UserError("Each lane needs its own learner here. Pass the agent's class, not an instance.")
        return [self.make_one(task, rng) for rng in np.random.default_rng(seed).spawn(count)]

    def make_one(self, task: Task, rng: np.random.Generator) -> Agent:
        agent = self.kind(task, rng, **self._arguments) if self._given is None else self._given
        if not hasattr(agent, "task"):
            raise UserError(f"{self.name}.__init__ must begin with `super().__init__(task, rng)`.")
        if self._saved is not None:
            self._restore(agent, self._saved)
        return agent

    def check_labels(self, labels_id: str) -> None:
        """Raises UserError if the agents start with knowledge of other labels."""
        saved_learners.check_labels(self._labels_id, labels_id, self._source)

    def _choose_class(self, agent: AgentChoice, load: str | Path | None, greedy: bool) -> type[Agent]:
        if isinstance(agent, str):  # settings may follow the name, as in adp:xi=0.9
            agent, pairs = split_spec(agent)
            self.settings = parse_options(pairs) | self.settings
        elif isinstance(agent, Agent):
            if self.settings or load:
                raise UserError("An agent that is already made takes no settings and no saved learner.")
            self._given = agent
            self._labels_id = agent.labels_id
            agent = type(agent)
        if greedy:
            if load is None or self.settings:
                raise UserError("Greedy play takes a saved learner or policy to load, and no settings.")
            self.settings = {"policy": str(load)}
            return agent_class(GREEDY)
        if load is not None:
            return self._load(Path(load), agent)
        return agent_class(agent or DEFAULT_AGENT)

    def _load(self, path: Path, agent: str | type[Agent] | None) -> type[Agent]:
        saved = saved_learners.load_learner(path)
        if agent is None and saved.agent not in BUILT_IN:  # a file never chooses code to import
            raise UserError(f"{path} was saved by {saved.agent}. Name that agent too, as file.py:{saved.agent}.")
        kind = agent_class(agent or saved.agent)
        if name_of(kind) != saved.agent or not implements(kind, "restore"):
            raise UserError(f"{name_of(kind)} cannot go on from {path}, which {saved.agent} saved.")
        for key in self.settings.keys() & saved.arrays.keys():  # a given ε wins over the saved, decayed one
            saved.arrays[key] = np.array(self.settings[key])
        self.settings = saved.settings | self.settings
        self._saved = saved
        self._labels_id = saved.labels_id
        self._source = str(path)
        return kind

    def _restore(self, agent: Agent, saved: saved_learners.SavedLearner) -> None:
        try:
            agent.restore({name: array.copy() for name, array in saved.arrays.items()})  # lanes must share none
        except (KeyError, ValueError, IndexError) as error:
            if self.name not in BUILT_IN:
                raise
            raise UserError(f"{self._source} is damaged: {error!r}") from None

    def _read_policy(self, encoding: str | None) -> None:
        source = self.settings.get("policy")
        if isinstance(source, str):
            policy = saved_learners.read_policy(Path(source), encoding=encoding)
            self._arguments["policy"] = policy.actions
            self._labels_id = policy.labels_id or self._labels_id
            self._source = source
        elif not isinstance(source, Mapping):
            raise UserError(
                f"{self.name} follows a policy: give --policy FILE. `agent-client train --save policy.csv` and "
                "`env-server solve --policy policy.csv` each write one."
            )


def _plain(value: object) -> object:
    """The value as JSON can hold it, since settings are saved with a learner."""
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic):
        return value.item()
    return value
