"""`train` and `play`, for Python."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from agent_client.agent import Agent
from agent_client.catalog import DEFAULT_EPISODES
from agent_client.remote.connecting import check_changes, connect
from agent_client.remote.environment import Environment
from agent_client.remote.local_server import WorldChanges, starting_early
from agent_client.training.factory import AgentChoice, AgentFactory
from agent_client.training.opening import agents_seed, entering_round, open_training
from agent_client.training.result import Result
from agent_client.training.seeding import seeded_globals
from agent_client.training.session import Watcher
from agent_client.training.tracebacks import UserCodeFirst
from mdp_core.errors import UserError
from mdp_core.protocol.ticket import PRACTICE


def train(
    agent: AgentChoice = None,
    env: str | Environment | None = None,
    *,
    episodes: int = DEFAULT_EPISODES,
    lanes: int = 1,
    repeats: int = 1,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    local: str | Path | None = None,
    load: str | Path | None = None,
    greedy: bool = False,
    encoding: str | None = None,
    watchers: Sequence[Watcher] = (),
    **changes: Unpack[WorldChanges],
) -> Result:
    """Trains an agent (`adp` by default) on `env`, an address or a connection, or on the world `local`.

    `episodes` is per lane. `lanes` share one learner, while `repeats` have one each. `load` starts from a
    saved learner, and `greedy` only follows its policy. Each watcher is called as `watch(training, step)` after
    each step. On Ctrl-C, the KeyboardInterrupt's `result` attribute holds what was done. `changes`, such as
    `reward_noise`, are for a local world.
    """
    if isinstance(agent, Environment):
        raise UserError("The agent comes first: train(MyAgent, env).")
    check_changes(changes, is_local=local is not None and not isinstance(env, Environment))
    seed = agents_seed(seed, env.round_name if isinstance(env, Environment) else "")
    with UserCodeFirst(), seeded_globals(seed), ExitStack() as stack:
        world = None if isinstance(env, Environment) else local
        server = stack.enter_context(starting_early(world, seed, {"encoding": encoding, **changes}))
        factory = AgentFactory(agent, settings, load, greedy, encoding)
        if server:
            factory.load_compiled_code()
        if not isinstance(env, Environment):
            env = stack.enter_context(connect(env, local=server, seed=seed, encoding=encoding, **changes))
        return open_training(env, factory, episodes, lanes, repeats, seed).play(watchers)


def play(
    agent: str | type[Agent],
    ticket: str | Path | None = None,
    round: str = PRACTICE,
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    watchers: Sequence[Watcher] = (),
    **connection: Any,
) -> Result:
    """Plays or resumes a contest run, and prints its score. `seed` is for the agent alone, and is never sent.

    `connection` takes the other options of `connect`.
    """
    with UserCodeFirst(), entering_round(agent, ticket, round, seed, settings, **connection) as training:
        return training.play(watchers)
