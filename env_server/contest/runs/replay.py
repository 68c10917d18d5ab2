"""A stored run is its secret worlds and its actions. Replaying them gives back all that happened in it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from env_server.contest.runs.secret_worlds import SecretWorlds
from env_server.contest.store.database import CorruptStoreError
from env_server.contest.store.runs import DamagedRunError, StoredRun
from env_server.contest.store.steps import StoredStep
from env_server.contest.store.store import Store
from env_server.server.run import Refusal, Run
from env_server.simulation.simulator import Simulator
from mdp_core.protocol import codec
from mdp_core.protocol.steps import INT, History
from mdp_core.support.arrays import Ints

PAGE = 100_000  # lane-steps that are replayed at a time: 2.1 MB as a History message


class Bookmark(NamedTuple):
    """Where a page of history ended, so that the next one need not replay from the start."""

    sequence: int
    simulator: Simulator


def narrow(actions: bytes, action_count: int) -> bytes:
    """A request's actions as the store keeps them: one byte each, or two where one is too few."""
    return np.frombuffer(actions, INT).astype("i1" if action_count < 128 else "<i2").tobytes()


def stored_actions(store: Store, run: StoredRun, last: int, after: int = 0) -> Iterator[Ints]:
    """Pages of the actions between two sequence numbers, shaped steps × lanes."""
    page_length = PAGE // run.lanes
    for first in range(after + 1, last + 1, page_length):
        steps = store.steps.between(run, first, min(first + page_length - 1, last))
        width = len(steps[0].actions) // run.lanes
        if width not in (1, 2) or any(len(step.actions) != width * run.lanes for step in steps):
            raise DamagedRunError("its steps do not fit its lanes")
        packed = b"".join(step.actions for step in steps)
        yield np.frombuffer(packed, f"<i{width}").astype(INT).reshape(len(steps), -1)


def stored_worlds(store: Store, run: StoredRun) -> SecretWorlds | None:
    """None if the run has been reduced to its score, or erased."""
    try:
        archive = store.runs.archive(run)
        worlds = None if archive is None else SecretWorlds.unpack(archive)
    except (CorruptStoreError, ValueError, KeyError):
        raise DamagedRunError("its worlds cannot be read") from None
    if worlds and len(worlds.rng_states) != run.lanes:
        raise DamagedRunError("its worlds do not fit its lanes")
    return worlds


def check_replay(simulator: Simulator, last: StoredStep) -> None:
    """A replay must end with the totals that the server saw."""
    if (simulator.steps, simulator.episodes_played) != (last.steps, last.played):
        raise DamagedRunError("replaying it does not give what was played")


def load_run(store: Store, run_id: str) -> Run:
    """The run as it stood after its last acknowledged step."""
    with store.reading():
        stored, worlds = _replayable(store, run_id)
        last = store.steps.last(stored)
        run = worlds.new_run(run_id, stored.episodes)
        for actions in stored_actions(store, stored, last.sequence):
            run.catch_up(actions)
    check_replay(run.simulator, last)
    return run


def history_page(store: Store, run_id: str, first: int, bookmark: Bookmark | None) -> tuple[bytes, Bookmark]:
    """An encoded History that begins with the step `first`."""
    with store.reading():
        stored, worlds = _replayable(store, run_id)
        if bookmark is None or bookmark.sequence >= first:
            bookmark = Bookmark(0, worlds.simulator(stored.episodes))
        done, simulator = bookmark
        for actions in stored_actions(store, stored, store.steps.last(stored).sequence, after=done):
            seen = simulator.replay(actions).seen
            skipped = first - 1 - done
            done += len(actions)
            if done >= first:
                page = History._make(column[skipped:] for column in seen)
                return codec.encode_history(page).SerializeToString(), Bookmark(done, simulator)
    return b"", Bookmark(done, simulator)


def _replayable(store: Store, run_id: str) -> tuple[StoredRun, SecretWorlds]:
    stored = store.runs.with_id(run_id)
    if stored is None or (worlds := stored_worlds(store, stored)) is None:
        raise Refusal("FAILED_PRECONDITION", "This run has been replaced or erased. Open another with Reset.")
    return stored, worlds
