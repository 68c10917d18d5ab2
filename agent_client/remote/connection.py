"""A connection that survives: it reconnects and repeats a request until it has the answer.

Repeating is safe because the server applies each request once: Reset by its request id, Step by its
sequence number.
"""

import os
import random
import time
from collections.abc import Callable

from agent_client.remote import diagnosis
from agent_client.remote.channel import Channel, ServerError, Target
from mdp_core.errors import UserError
from mdp_core.proto import environment_pb2 as pb
from mdp_core.protocol.addresses import grpc_address

PATIENCE = 120.0  # seconds without an answer before giving up
SILENCE = 5.0  # seconds without an answer before the connection is taken for dead
FIRST_CONTACT = 10.0  # seconds to keep trying a server that has never answered
RETRYABLE = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "UNKNOWN")
RETRYABLE_IN_A_STEP = (*RETRYABLE, "RESOURCE_EXHAUSTED")  # a full disk may pass too, and a run is worth waiting for

Method = Callable[[Channel, bytes, float], bytes]


class Connection:
    """Reset and Step on one server. `notify` is told when the server has been silent for a while.

    `server_has_ended` is for a server that this process has started, and that nobody will start again.
    """

    def __init__(
        self,
        target: Target,
        patience: float = PATIENCE,
        silence: float = SILENCE,
        notify: Callable[[str], None] = lambda text: None,
        server_has_ended: Callable[[], bool] = lambda: False,
    ) -> None:
        grpc_address(target.address)  # refuses a malformed one
        self.target = target
        self._patience = patience
        self._silence = min(silence, patience)
        self._notify = notify
        self._server_has_ended = server_has_ended
        self._channel: Channel | None = None
        self._ever_answered = False
        self._closed = False
        self._process = os.getpid()

    def reset(self, request: pb.ResetRequest) -> pb.ResetResponse:
        response = self._call_with_retries(Channel.reset, request.SerializeToString(), RETRYABLE)
        return pb.ResetResponse.FromString(response)

    def step(self, request: bytes) -> bytes:
        """From an encoded StepRequest to the encoded StepResponse."""
        return self._call_with_retries(Channel.step, request, RETRYABLE_IN_A_STEP)

    def close(self) -> None:
        self._closed = True
        if self._channel is not None:
            self._channel.close().join(SILENCE)
            self._channel = None

    def _call_with_retries(self, method: Method, request: bytes, retryable: tuple[str, ...]) -> bytes:
        began = time.monotonic()
        wait = self._silence
        pause = 0.01
        notified = False
        while True:
            try:
                return self._call(method, request, wait)
            except ServerError as error:
                failure = error
            waited = time.monotonic() - began
            self._give_up_if_hopeless(failure, retryable, waited)
            if waited > 2 and not notified:
                notified = True
                cause = failure if failure.status not in RETRYABLE else f"No answer from {self.target.address}."
                self._notify(f"{cause} Trying for up to {self._patience_with(failure):g} s…")
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))  # or a whole class would return in step
            pause = min(2 * pause, 2.0)
            if failure.status == "DEADLINE_EXCEEDED":  # the server may be slow rather than gone
                time_left = self._patience - (time.monotonic() - began)
                wait = max(min(2 * wait, time_left), 0.1)

    def _call(self, method: Method, request: bytes, wait: float) -> bytes:
        """One attempt. After a failure, the next has a new channel."""
        if self._closed:
            raise UserError("This connection is closed. Open another with connect().")
        if os.getpid() != self._process:
            raise UserError("A connection cannot cross a fork. Use multiprocessing's 'spawn', and connect there.")
        if self._channel is None:
            self._channel = Channel(self.target, owner=self)
        channel = self._channel
        try:
            answer = method(channel, request, wait)
        except ServerError:
            self._channel = None
            channel.close()
            raise
        self._ever_answered = True
        return answer

    def _finds_no_server(self, failure: ServerError) -> bool:
        return not self._ever_answered and failure.status == "UNAVAILABLE"

    def _patience_with(self, failure: ServerError) -> float:
        return min(FIRST_CONTACT, self._patience) if self._finds_no_server(failure) else self._patience

    def _give_up_if_hopeless(self, failure: ServerError, retryable: tuple[str, ...], waited: float) -> None:
        if failure.status not in retryable and "RST_STREAM" not in failure.message:
            raise failure
        if self._server_has_ended():
            raise ServerError(failure.status, "The local server has ended. It was killed, or ran out of memory.")
        if self._finds_no_server(failure):
            cause = failure.message
            mistyped = diagnosis.nothing_listens(cause) and not self.target.secret  # a contest may be restarting
            limit = 0.3 if mistyped else self._patience_with(failure)
            if waited > limit or diagnosis.tls_failed(cause) or diagnosis.proxy_forbids(cause):
                raise ServerError(failure.status, diagnosis.explain_no_contact(self.target, cause))
        if waited >= self._patience:
            raise ServerError(failure.status, diagnosis.explain_giving_up(self.target, failure.message, waited))
