"""A connection that survives: it reconnects and repeats a request until it has the answer.

Repeating is safe because the server applies each request once: Reset by its request id, Step by its
sequence number.
"""

import os
import random
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

os.environ.setdefault("GRPC_DNS_RESOLVER", "native")  # gRPC's own resolver fails on some VPNs

import grpc

from mdp_core import wire
from mdp_core.addresses import is_loopback, split_address
from mdp_core.errors import UserError
from mdp_core.proto import environment_pb2 as pb

Answer = TypeVar("Answer")

PATIENCE = 120.0  # seconds without an answer before giving up
SILENCE = 5.0  # seconds without an answer before the connection is taken for dead
FIRST_CONTACT = 10.0  # seconds to keep trying a server that has never answered
PASSING = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "UNKNOWN")


class ServerError(UserError):
    """The server refused a request or could not be reached. `status` is the gRPC status's name."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Target:
    address: str
    secret: str | None = field(default=None, repr=False)
    tls: bool = False
    certificate: str | None = field(default=None, repr=False)
    """The PEM certificate to trust. None trusts the public authorities."""
    server_name: str | None = None
    """The name on the certificate, if it is not the address's host."""


class Connection:
    def __init__(
        self,
        target: Target,
        patience: float = PATIENCE,
        silence: float = SILENCE,
        notify: Callable[[str], None] = lambda text: None,
    ) -> None:
        split_address(target.address)
        self.target, self._patience, self._silence, self._notify = target, patience, silence, notify
        self._link: _Link | None = None
        self._answered, self._closed, self._process = False, False, os.getpid()

    def reset(self, request: pb.ResetRequest) -> pb.ResetResponse:
        data = request.SerializeToString()
        answer = self._persist(lambda link, wait: link.reset(data, wait), PASSING)
        return pb.ResetResponse.FromString(answer)

    def step(self, request: bytes, sequence: int) -> wire.Reply:
        # A full disk or too many streams on the server may pass too, and the run is worth waiting for.
        return self._persist(lambda link, wait: link.step(request, sequence, wait), (*PASSING, "RESOURCE_EXHAUSTED"))

    def close(self) -> None:
        self._closed = True
        if self._link is not None:
            self._link.close().join(SILENCE)
            self._link = None

    def _persist(self, attempt: Callable[["_Link", float], Answer], passing: tuple[str, ...]) -> Answer:
        if self._closed:
            raise UserError("This connection is closed. Open another with connect().")
        if os.getpid() != self._process:
            raise UserError("A connection cannot cross a fork. Use multiprocessing's 'spawn', and connect there.")
        began, wait, pause, told = time.monotonic(), min(self._silence, self._patience), 0.01, False
        while True:
            if self._link is None:
                self._link = _Link(self.target, owner=self)
            try:
                answer = attempt(self._link, wait)
            except ServerError as error:
                failure = error
            else:
                self._answered = True
                return answer
            link, self._link = self._link, None
            link.close()
            waited = time.monotonic() - began
            self._give_up_if_hopeless(failure, passing, waited)
            if waited > 2 and not told:
                told = True
                self._notify(f"No answer from {self.target.address}. Trying for up to {self._patience:g} s…")
            time.sleep(pause * random.SystemRandom().uniform(0.5, 1))  # or a whole class would return in step
            pause = min(2 * pause, 2.0)
            if failure.status == "DEADLINE_EXCEEDED":  # the server may be slow rather than gone
                wait = max(min(2 * wait, self._patience - (time.monotonic() - began)), 0.1)

    def _give_up_if_hopeless(self, failure: ServerError, passing: tuple[str, ...], waited: float) -> None:
        address, cause = self.target.address, failure.message
        if failure.status not in passing and "RST_STREAM" not in cause:
            raise failure
        if not self._answered and failure.status == "UNAVAILABLE":
            if any(sign in cause for sign in ("SSL_ERROR", "verification", "not in peer certificate")):
                raise ServerError(
                    failure.status,
                    f"TLS failed with {address}: its certificate is not the trusted one, or it does not speak "
                    f"TLS. ({cause})",
                )
            absent = "refused" in cause or "resolving" in cause or "lookup" in cause
            if waited > (0.3 if absent and not self.target.secret else min(FIRST_CONTACT, self._patience)):
                raise ServerError(failure.status, f"No server answers at {address}. {self._advice(absent)}")
        if waited >= self._patience:
            raise ServerError(failure.status, f"Gave up on {address} after {waited:.0f} s. Last error: {cause}")

    def _advice(self, absent: bool) -> str:
        if self.target.secret:
            return "Check your network, or ask your instructor whether the contest is up."
        start = "Start one in another terminal with `env-server serve`, or practise offline with --local grid-city."
        return start if absent or self.target.tls else f"If it uses TLS, add --tls or --ca FILE. {start}"


class _Link:
    """One channel and its Step stream. It is thrown away whole at the first fault."""

    def __init__(self, target: Target, owner: object) -> None:
        self._channel = _open_channel(target)
        self._metadata = (("authorization", f"Bearer {target.secret}"),) if target.secret else None
        self._stream: _Call | None = None
        self._finalizer = weakref.finalize(owner, self.close)  # a forgotten connection must not hold its run
        self._finalizer.atexit = False

    def reset(self, request: bytes, wait: float) -> bytes:
        method: Any = self._channel.unary_unary(f"/{wire.SERVICE}/Reset")
        return _Call(lambda _: [method(request, metadata=self._metadata)]).receive(wait)

    def step(self, request: bytes, sequence: int, wait: float) -> wire.Reply:
        if self._stream is None:
            method: Any = self._channel.stream_stream(f"/{wire.SERVICE}/Step")
            self._stream = _Call(lambda requests: method(requests, metadata=self._metadata))
        self._stream.requests.put(request)
        while (reply := wire.decode_reply(self._stream.receive(wait))).sequence != sequence:
            pass  # the answer to a request that Ctrl-C interrupted
        return reply

    def close(self) -> threading.Thread:
        self._finalizer.detach()
        if self._stream is not None:
            self._stream.requests.put(None)
        closer = threading.Thread(target=self._channel.close, daemon=True)
        closer.start()
        return closer


class _Call:
    """A gRPC call on a thread of its own. Ctrl-C inside gRPC's locks could deadlock; in a queue it is safe."""

    def __init__(self, start: Callable[[Iterator[bytes]], Iterable[bytes]]) -> None:
        self.requests: SimpleQueue[Any] = SimpleQueue()
        self._replies: SimpleQueue[bytes | None] = SimpleQueue()
        self._failure: ServerError | None = None
        threading.Thread(target=self._read, args=(start,), daemon=True).start()

    def receive(self, wait: float) -> bytes:
        try:
            reply = self._replies.get(block=self._failure is None, timeout=wait)
        except Empty:
            reply = None
        if reply is None:
            raise self._failure or ServerError("DEADLINE_EXCEEDED", f"no answer within {wait:g} s")
        return reply

    def _read(self, start: Callable[[Iterator[bytes]], Iterable[bytes]]) -> None:
        try:
            for reply in start(iter(self.requests.get, None)):
                self._replies.put(reply)
            self._failure = ServerError("UNAVAILABLE", "the server ended the stream")
        except grpc.RpcError as error:
            self._failure = ServerError(error.code().name, error.details() or error.code().name)
        except ValueError:  # the channel was closed first
            self._failure = ServerError("CANCELLED", "the connection was closed")
        self._replies.put(None)


def _open_channel(target: Target) -> grpc.Channel:
    options: list[tuple[str, int | str]] = [
        ("grpc.use_local_subchannel_pool", 1),  # a new channel must be a new connection
        ("grpc.min_reconnect_backoff_ms", 4_000),  # despite its name, the time allowed for connecting
        ("grpc.enable_retries", 0),
        ("grpc.keepalive_time_ms", 15_000),  # stops routers from forgetting a quiet connection
        ("grpc.http2.max_pings_without_data", 0),
    ]
    if is_loopback(split_address(target.address)[0]):
        options.append(("grpc.enable_http_proxy", 0))  # or http_proxy would capture it
    if not target.tls:
        return grpc.insecure_channel(target.address, options)
    if target.server_name:
        options.append(("grpc.ssl_target_name_override", target.server_name))
    roots = target.certificate.encode() if target.certificate else None
    return grpc.secure_channel(target.address, grpc.ssl_channel_credentials(roots), options)
