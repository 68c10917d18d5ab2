"""Opening an entrant's run, and reducing the practice run that it replaces to its score."""

import secrets
from contextlib import suppress

import numpy as np

from env_server.contest import clock
from env_server.contest.folder.contest import Contest
from env_server.contest.runs.replay import load_run
from env_server.contest.runs.score import score_of
from env_server.contest.runs.sealing import playable_source, seal_round
from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.runs.sources import WorldSource
from env_server.contest.runs.spares import Spare
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.runs import DamagedRunError, StoredRun
from env_server.contest.store.store import Store
from env_server.server.run import Run
from env_server.simulation.scoring import add_returns
from mdp_core.protocol.steps import INT

PRACTICE_SCORES = 1000  # kept for each entrant and round


class StaleStateError(Exception):
    """The instructor changed something while a run was being opened. Nothing was stored, so try again."""


def try_round(contest: Contest, state: State, round_: Round) -> SecretWorlds:
    """Draws one lane and takes a step in it, so that faults in the settings show and the loops get compiled."""
    worlds = playable_source(contest, state, round_).draw(lanes=1)
    before, seen = worlds.simulator(episodes=1).replay(np.zeros((1, 1), INT))
    add_returns(np.zeros((1, 1)), before, seen.rewards, worlds.masked.mdp.discount)
    worlds.new_run("", episodes=1).step(1, np.zeros(1, INT).tobytes())
    return worlds


def open_run(contest: Contest, state: State, round_: Round, entrant: int, request_id: str, spare: Spare | None) -> Run:
    """The entrant's run in a scored round, opened if need be, or a new practice run. It is ready for a step."""
    store = contest.store
    if existing := existing_run(store, round_, entrant, request_id):
        return load_run(store, existing.id)
    source = playable_source(contest, state, round_)
    worlds, archive = _worlds_for_run(source, round_.rules.lanes, spare)
    previous = next(iter(store.runs.latest(entrant, round_.name, most=1)), None)
    if previous and round_.rules.practice:
        with suppress(DamagedRunError):
            score_of(store, previous, store.steps.last(previous))
    run = StoredRun(
        id=secrets.token_hex(12),
        entrant=entrant,
        round_name=round_.name,
        attempt=previous.attempt + 1 if previous else 1,
        request_id=request_id,
        lanes=round_.rules.lanes,
        episodes=round_.rules.episodes,
        opened=clock.now(),
    )
    with store.writing():
        if store.log.last_number() != state.last_event:  # what was checked above may no longer hold
            raise StaleStateError
        _begin_round(contest, state, round_, source)
        if previous and round_.rules.practice and previous.number > round_.restarted_after:
            store.runs.reduce_to_score(previous, replaced=run.opened)
            store.runs.delete_before(entrant, round_.name, run.attempt - PRACTICE_SCORES)
        store.runs.add(run, archive)
    return worlds.new_run(run.id, run.episodes)


def existing_run(store: Store, round_: Round, entrant: int, request_id: str) -> StoredRun | None:
    """The run that a Reset resumes: the entrant's scored one, or the practice run that this request has opened."""
    if not round_.rules.practice:
        return round_.current_run(store, entrant)
    return store.runs.requested(entrant, round_.name, request_id) if request_id else None


def _worlds_for_run(source: WorldSource, lanes: int, spare: Spare | None) -> tuple[SecretWorlds, bytes]:
    """Also packed. A spare is of no use if the round's rules or files have changed since it was drawn."""
    if spare and spare.source_digest == source.digest:
        return SecretWorlds.unpack(spare.archive), spare.archive
    worlds = source.draw(lanes)
    return worlds, worlds.pack()


def _begin_round(contest: Contest, state: State, round_: Round, source: WorldSource) -> None:
    if not round_.seal:
        contest.record("begin", [seal_round(contest, state, round_, source)], round_.name)
