"""The slow jobs of a contest's server. Each runs in the worker, with a connection of its own."""

import math
import threading
from contextlib import suppress

from env_server.contest import clock
from env_server.contest.folder.contest import Contest
from env_server.contest.results.standings import ended_at
from env_server.contest.runs import replay
from env_server.contest.runs.opening import StaleStateError, open_run, try_round
from env_server.contest.runs.score import score_of
from env_server.contest.runs.sealing import playable_source
from env_server.contest.runs.sources import source_of
from env_server.contest.runs.spares import Spare
from env_server.contest.server.gate import find_round, require_open
from env_server.contest.state.state import State
from env_server.contest.store.runs import DamagedRunError, StoredRun
from env_server.server.run import Run, report_task
from mdp_core.errors import UserError

_kept = threading.local()  # lasts as long as the worker


def warm_up(contest: Contest) -> list[str]:
    """Tries every round that can still be played. A fault stops the server, unless a scored round is under way.

    Returns the faults that did not stop it.
    """
    state = State(contest)
    faults = []
    for round_ in state.rounds.values():
        if round_.in_settings and round_.secret_until == math.inf:
            try:
                try_round(contest, state, round_)
            except UserError as error:
                faults.append(str(error))
    under_way = any(
        round_.seal and round_.phase(state.now, entrant) == "open"
        for round_ in state.scored_rounds
        for entrant in (None, *round_.extensions)
    )
    if faults and not under_way:
        raise UserError(faults[0])
    return faults


def open_and_load(contest: Contest, entrant: int, round_name: str, request_id: str, spare: Spare | None) -> Run:
    """The run comes loaded, or its first step would wait behind everyone else's opening."""
    while True:
        state = _current_state(contest)
        round_ = find_round(state, round_name)
        require_open(round_, entrant)
        with suppress(StaleStateError):
            return open_run(contest, state, round_, entrant, request_id, spare)


def load(contest: Contest, run_id: str) -> Run:
    return replay.load_run(contest.store, run_id)


def history(contest: Contest, run_id: str, first: int, mark: replay.Bookmark | None) -> tuple[bytes, replay.Bookmark]:
    return replay.history_page(contest.store, run_id, first, mark)


def describe_task(contest: Contest, round_name: str) -> bytes:
    """An encoded ResetResponse with what every run of the round has in common. No run is opened."""
    state = _current_state(contest)
    round_ = find_round(state, round_name)
    source = source_of(contest, round_) if round_.seal else playable_source(contest, state, round_)
    response = report_task(source.draw(lanes=1).masked, round_.rules.lanes, round_.rules.episodes)
    response.ClearField("labels_id")
    response.separate_worlds = round_.rules.lanes > 1
    return response.SerializeToString()


def public_score(contest: Contest, run: StoredRun) -> float | None:
    """None while the run can go on, and while its board is frozen."""
    with suppress(DamagedRunError):
        with contest.store.reading():
            state = State(contest)
            last = contest.store.steps.last(run)
        round_ = find_round(state, run.round_name)
        if not round_.is_frozen and ended_at(run, last, round_, state.now) < math.inf:
            score = score_of(contest.store, run, last)
            return score.score if score else None
    return None


def _current_state(contest: Contest) -> State:
    """Reading the state takes longer the larger the class is, so it is read again only after a change."""
    state: State | None = getattr(_kept, "state", None)
    if state is None or state.last_event != contest.store.log.last_number() or state.settings != contest.settings:
        state = _kept.state = State(contest)
    state.now = clock.now()
    return state
