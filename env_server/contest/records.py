"""Stored runs: opening one, replaying it, and scoring it. All of this is too slow for the server's loop."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from env_server.contest.draws import Draw, draw
from env_server.contest.folder import Contest
from env_server.contest.settings import PRACTICE
from env_server.contest.store import Store
from env_server.runs import Refusal, Run
from env_server.scoring import add_returns, forfeit, yardsticks
from env_server.simulator import Simulator, Trace
from env_server.stage import Stage
from mdp_core import charts, wire
from mdp_core.arrays import Floats, Ints

PAGE = 100_000  # lane-steps that are replayed at a time: 2.1 MB as a History message
CURVE_POINTS = 20
PRACTICE_SUMMARIES = 1000  # kept for each entrant


class Summary(NamedTuple):
    score: float
    margin: float | None
    """Half the width of the 95% interval over the run's worlds."""
    curve: list[float]
    """The score of each stretch of episodes, with no floor."""
    steps: int = 0
    played: int = 0
    at: float = 0.0
    """The time of the last step."""


def summarise(scores: Floats, curve: Floats) -> Summary:
    """From each world's score before the floor, and each episode's."""
    score, margin = map(float, charts.mean_and_margin(np.maximum(scores, 0)))
    points = charts.in_blocks(curve, CURVE_POINTS)[1].round(1).tolist()
    return Summary(score, None if np.isnan(margin) else margin, points)


def episode_scores(stage: Stage, returns: Floats) -> Floats:
    """From discounted returns, shaped lanes × episodes."""
    return yardsticks(stage).scores(returns.T).T


def narrow(actions: bytes, action_count: int) -> bytes:
    """A request's actions as the store keeps them: one byte each, or two where one is too few."""
    return np.frombuffer(actions, wire.INT).astype("i1" if action_count < 128 else "<i2").tobytes()


def stored_actions(store: Store, run: sqlite3.Row, after: int = 0) -> Iterator[Ints]:
    """Pages of the actions that came after that sequence number, shaped steps × lanes."""
    query = "SELECT actions FROM steps WHERE run = ? AND sequence > ? ORDER BY sequence LIMIT ?"
    while rows := store.all(query, run["number"], after, PAGE // run["lanes"]):
        kind = f"<i{len(rows[0][0]) // run['lanes']}"
        yield np.frombuffer(b"".join(row[0] for row in rows), kind).astype(wire.INT).reshape(len(rows), -1)
        after += len(rows)


def stored_draw(store: Store, run: sqlite3.Row) -> Draw | None:
    """None if the run has been reduced to its summary, or erased."""
    row = store.one("SELECT archive FROM draws WHERE run = ?", run["number"])
    return Draw.unpack(row[0]) if row else None


def traces(store: Store, run: sqlite3.Row, simulator: Simulator) -> Iterator[Trace]:
    return map(simulator.replay, stored_actions(store, run))


def summary_of(store: Store, run: sqlite3.Row) -> Summary | None:
    """The run's score if it ended now. None if it has just been erased."""
    with store.reading():
        last = store.one("SELECT * FROM steps WHERE run = ? ORDER BY sequence DESC LIMIT 1", run["number"])
        known = store.one("SELECT * FROM scores WHERE run = ?", run["number"])
        if known and (last is None or last["sequence"] == known["sequence"]):
            return Summary(*json.loads(known["summary"]))
        if (drawn := stored_draw(store, run)) is None:
            return None
        summary = _score(store, run, drawn)._replace(at=last["at"] if last else run["opened"])
    keep = "INSERT OR REPLACE INTO scores SELECT run, ?, ? FROM draws WHERE run = ?"  # unless pruned meanwhile
    store.run(keep, last["sequence"] if last else 0, json.dumps(summary), run["number"])
    return summary


def _score(store: Store, run: sqlite3.Row, drawn: Draw) -> Summary:
    stage, episodes = drawn.stage, run["episodes"]
    simulator, returns = Simulator(stage, drawn.luck, episodes), np.zeros((run["lanes"], episodes))
    for before, seen in traces(store, run, simulator):
        add_returns(returns, before, seen.rewards, stage.mdp.discount)
    if not simulator.finished:
        returns += forfeit(stage, simulator.lanes, episodes)
    scores = episode_scores(stage, returns)
    summary = summarise(scores.mean(axis=1), scores.mean(axis=0))
    return summary._replace(steps=simulator.steps, played=simulator.episodes_played)


def try_rounds(contest: Contest) -> None:
    """Draws and plays a little of each round: faults in the settings show, and the loops get compiled."""
    for name in contest.settings.rounds:
        stage, luck, _ = draw(contest, name, "trial", lanes=1)
        before, seen = Simulator(stage, luck, 1).replay(np.zeros((1, 1), wire.INT))
        add_returns(np.zeros((1, 1)), before, seen.rewards, stage.mdp.discount)


def open_run(contest: Contest, entrant: int, name: str, request_id: str) -> str:
    """The id of the entrant's run in a scored round, opened if need be, or of a new practice run."""
    store, mine = contest.store, "FROM runs WHERE entrant = ? AND round = ?"
    previous = store.one(f"SELECT * {mine} AND status = 'kept'", entrant, name)
    if previous and name != PRACTICE:
        return str(previous["id"])
    repeated = store.one(f"SELECT id {mine} AND request_id = ?", entrant, name, request_id)
    if repeated and request_id and name == PRACTICE:
        return str(repeated["id"])
    attempt = store.one(f"SELECT coalesce(max(attempt), 0) + 1 {mine}", entrant, name)[0]
    drawn, run_id = draw(contest, name, entrant, attempt), secrets.token_hex(12)
    archive, rules = drawn.pack(), contest.settings.rounds[name]
    if previous:
        summary_of(store, previous)
    with store.writing():
        if previous:
            store.run("UPDATE runs SET status = 'left' WHERE number = ? AND status = 'kept'", previous["number"])
            delete_runs(store, "number = ?", previous["number"], summaries=False)
            delete_runs(store, "entrant = ? AND round = ? AND attempt < ?", entrant, name, attempt - PRACTICE_SUMMARIES)
        values = (run_id, entrant, name, attempt, request_id, rules.lanes, rules.episodes, time.time())
        number = store.run("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 'kept')", *values)
        store.run("INSERT INTO draws VALUES (?, ?)", number, archive)
    return run_id


def delete_runs(store: Store, condition: str, *values: object, summaries: bool = True) -> None:
    for table in ("steps", "draws", "scores") if summaries else ("steps", "draws"):
        store.run(f"DELETE FROM {table} WHERE run IN (SELECT number FROM runs WHERE {condition})", *values)
    if summaries:
        store.run(f"DELETE FROM runs WHERE {condition}", *values)


def load_run(store: Store, run_id: str) -> Run:
    """The run as it stood after its last acknowledged step."""
    with store.reading():
        row, drawn = _kept(store, run_id)
        run = Run(run_id, Simulator(drawn.stage, drawn.luck, row["episodes"]))
        for actions in stored_actions(store, row):
            run.catch_up(actions)
    return run


class Bookmark(NamedTuple):
    """Where a page of history ended, so that the next one need not replay from the start."""

    sequence: int
    simulator: Simulator


def history_page(store: Store, run_id: str, first: int, mark: Bookmark | None) -> tuple[bytes, Bookmark]:
    """An encoded History that begins with the step `first`."""
    with store.reading():
        row, drawn = _kept(store, run_id)
        if mark is None or mark.sequence >= first:
            mark = Bookmark(0, Simulator(drawn.stage, drawn.luck, row["episodes"]))
        done, simulator = mark
        for actions in stored_actions(store, row, after=done):
            seen, skip, done = simulator.replay(actions).seen, first - 1 - done, done + len(actions)
            if done >= first:
                page = wire.History._make(column[skip:] for column in seen)
                return wire.encode_history(page).SerializeToString(), Bookmark(done, simulator)
    return b"", Bookmark(done, simulator)


def _kept(store: Store, run_id: str) -> tuple[sqlite3.Row, Draw]:
    row = store.one("SELECT * FROM runs WHERE id = ?", run_id)
    if row is None or (drawn := stored_draw(store, row)) is None:
        raise Refusal("NOT_FOUND", "No such run. Open one with Reset.")
    return row, drawn
