"""The run behind a standing, whether it was played over the wire or by a judged program."""

from typing import NamedTuple

from env_server.contest.results.standings import Standing
from env_server.contest.runs.replay import stored_actions, stored_worlds
from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.state.rounds import Round
from env_server.contest.store.database import CorruptStoreError
from env_server.contest.store.runs import DamagedRunError
from env_server.contest.store.store import Store
from env_server.homework.results import Result
from env_server.watch.debrief.report import PlayedRun


class Replayable(NamedTuple):
    """A run, and the totals that replaying it must give."""

    name: str
    """Short, and different for each of a round's runs."""
    run: PlayedRun
    steps: int
    played: int


def replayable(store: Store, round_: Round, standing: Standing) -> Replayable | None:
    """None if there is no run to replay. Raises DamagedRunError, as reading its actions can."""
    if standing.submitted:
        return _judged_run(store, round_, standing)
    run = standing.run
    if not (run and standing.score):
        return None
    worlds = stored_worlds(store, run)
    if worlds is None:
        return None
    last = store.steps.last(run)
    actions = stored_actions(store, run, last.sequence)
    played = PlayedRun(worlds.masked, worlds.legends, worlds.rng_states, run.episodes, actions)
    return Replayable(run.id[:6], played, last.steps, last.played)


def drawn_worlds(store: Store, draw: int) -> SecretWorlds:
    try:
        return SecretWorlds.unpack(store.judging.draw(draw).archive)
    except (CorruptStoreError, ValueError, KeyError):
        raise DamagedRunError("its worlds cannot be read") from None


def _judged_run(store: Store, round_: Round, standing: Standing) -> Replayable | None:
    key = standing.submitted.key if standing.submitted else None
    draw = round_.require_judged().draw
    if not (key and draw and standing.score):
        return None
    run = Result.model_validate_json(store.judging.result(key)).contest
    if run is None:
        return None
    worlds = drawn_worlds(store, draw)
    played = PlayedRun(worlds.masked, worlds.legends, worlds.rng_states, round_.rules.episodes, [run.actions.unpack()])
    name = f"{key.program[:4]}{standing.entrant.number:x}"
    return Replayable(name, played, standing.score.steps, standing.score.played)
