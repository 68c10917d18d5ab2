"""A run on a server, stepped all lanes at once."""

import secrets
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent_client.agent import Task
from agent_client.remote.channel import ServerError
from agent_client.remote.connection import Connection
from mdp_core.errors import UserError
from mdp_core.proto import environment_pb2 as pb
from mdp_core.protocol import codec
from mdp_core.protocol.steps import FLOAT, INT, NO_STATE, OUTCOME_CODE, History, Reply
from mdp_core.support.arrays import Ints


class _Request(NamedTuple):
    sequence: int
    actions: bytes


_NO_REQUEST = _Request(0, b"")


class RemoteRun:
    """Opens a run, or finds the entrant's run in a scored round.

    All that changes is `last` and `_sent`, each in one assignment, so Ctrl-C cannot split an update.
    """

    def __init__(self, connection: Connection, request: pb.ResetRequest) -> None:
        self.seed = request.seed if request.HasField("seed") else None
        self.info = connection.reset(request)
        self.task = task_of(self.info)
        self.lanes = len(self.info.current_states)
        starts = np.array(self.info.current_states, INT)
        self.last = Reply(self.info.sequence, np.empty(0, INT), np.empty(0, FLOAT), np.empty(0, OUTCOME_CODE), starts)
        self._connection = connection
        self._id = self.info.run_id
        self._sent = _NO_REQUEST
        self._all_finished = np.full(self.lanes, NO_STATE, INT).tobytes()  # bytes compare faster than arrays

    @property
    def current_states(self) -> Ints:
        """Where each lane acts next, or NO_STATE once it has played all its episodes."""
        return self.finish_pending_step().current_states

    @property
    def finished(self) -> bool:
        return self.finish_pending_step().current_states.tobytes() == self._all_finished

    @property
    def unanswered(self) -> bytes | None:
        """The actions of a step that was interrupted. The server may or may not have taken it."""
        return self._sent.actions if self._sent.sequence > self.last.sequence else None

    def step(self, actions: Ints) -> Reply:
        """Takes one action for each lane, or NO_ACTION."""
        sequence = self.finish_pending_step().sequence + 1
        self._sent = _Request(sequence, actions.astype(INT, copy=False).tobytes())
        return self.finish_pending_step()

    def finish_pending_step(self) -> Reply:
        """Completes the step that is under way, if any, and returns the latest reply."""
        if self._sent.sequence > self.last.sequence:
            request = codec.encode_request(self._id, *self._sent)
            try:
                self.last = codec.decode_reply(self._connection.step(request))
            except ServerError as error:
                if error.status in ("INVALID_ARGUMENT", "FAILED_PRECONDITION"):  # refused, so nothing moved
                    self._sent = _NO_REQUEST
                raise
        return self.last

    def history(self) -> Iterator[History]:
        """A contest run's steps so far, page by page."""
        total = self.finish_pending_step().sequence
        done = 0
        while done < total:
            answer = self._connection.reset(pb.ResetRequest(run_id=self._id, history_from=done + 1))
            if answer.sequence != total:
                raise ServerError("ABORTED", "Another client has moved this run. Stop it, then play again.")
            page = codec.decode_history(answer.history, self.lanes)
            done += len(page.actions)
            yield page

    def fetch_score(self) -> float | None:
        """The board's number for a contest run that has ended, unless the board is frozen."""
        answer = self._connection.reset(pb.ResetRequest(run_id=self._id))
        return answer.score if answer.HasField("score") else None


def reset_request(lanes: int = 1, episodes: int = 0, seed: int | None = None, round_name: str = "") -> pb.ResetRequest:
    """A request that opens one run, however often it is sent."""
    request_id = secrets.token_hex(16)
    try:
        return pb.ResetRequest(lanes=lanes, episodes=episodes, seed=seed, round=round_name, request_id=request_id)
    except (ValueError, TypeError):
        given = f"lanes={lanes!r}, episodes={episodes!r}, seed={seed!r}"
        raise UserError(f"Lanes, episodes and seeds are whole numbers, not negative or huge: {given}.") from None


def task_of(info: pb.ResetResponse) -> Task:
    return Task(info.action_count, info.state_bound, info.discount, info.max_steps, info.episodes)
