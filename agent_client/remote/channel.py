"""One gRPC channel to a server, which Ctrl-C cannot harm. `connection` replaces it when it fails."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

os.environ.setdefault("GRPC_DNS_RESOLVER", "native")  # gRPC's own resolver fails on some VPNs

import grpc

from mdp_core.errors import UserError
from mdp_core.protocol import codec
from mdp_core.protocol.addresses import grpc_address
from mdp_core.protocol.channel_options import client_options


class ServerError(UserError):
    """The server refused a request or could not be reached. `status` is the gRPC status's name."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Target:
    """A server, and how to reach it. A contest needs the `secret` of a ticket."""

    address: str
    secret: str | None = field(default=None, repr=False)
    tls: bool = False
    certificate: str | None = field(default=None, repr=False)
    """The PEM certificate to trust. None trusts the public authorities."""
    server_name: str | None = None
    """The name on the certificate, if it is not the address's host."""


class Channel:
    """A channel and its Step stream.

    gRPC runs on other threads: Ctrl-C inside its locks could deadlock, but is safe while waiting on a queue.
    """

    def __init__(self, target: Target, owner: object) -> None:
        self._channel = _open_channel(target)
        self._metadata = (("authorization", f"Bearer {target.secret}"),) if target.secret else None
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._steps: _Replies | None = None
        self._finalizer = weakref.finalize(owner, self.close)  # a forgotten connection must not hold its run
        self._finalizer.atexit = False

    def reset(self, request: bytes, wait: float) -> bytes:
        """Calls Reset, and waits up to `wait` seconds for its response."""
        method: Any = self._channel.unary_unary(f"/{codec.SERVICE}/Reset")

        def call(replies: _Replies) -> None:
            replies.add(request, method(request, metadata=self._metadata))

        return _Replies(call).wait_for(request, wait)

    def step(self, request: bytes, wait: float) -> bytes:
        """Sends a request on the Step stream, and waits up to `wait` seconds for its response."""
        if self._steps is None:
            self._steps = _Replies(self._open_stream)
        self._requests.put(request)
        return self._steps.wait_for(request, wait)

    def close(self) -> threading.Thread:
        """Begins to close. Returns the thread that does it."""
        self._finalizer.detach()
        self._requests.put(None)
        closer = threading.Thread(target=self._channel.close, daemon=True)
        closer.start()
        return closer

    def _open_stream(self, replies: "_Replies") -> None:
        """gRPC draws requests on one thread of its own and receives on another. Both do our work, to save switches."""
        sent = b""

        def exchange() -> Iterator[bytes]:
            nonlocal sent
            opened.wait()
            with suppress(grpc.RpcError, StopIteration):  # the callback reports how the call ended
                for sent in iter(self._requests.get, None):
                    yield sent
                    next(call)  # asks for the reply, which goes to `receive`

        def receive(reply: bytes) -> bytes:
            replies.add(sent, reply)
            return reply

        opened = threading.Event()
        method: Any = self._channel.stream_stream(f"/{codec.SERVICE}/Step", response_deserializer=receive)
        call = method(exchange(), metadata=self._metadata)
        opened.set()
        call.add_done_callback(replies.end)


class _Replies:
    """What comes back from one call, which `start` makes on a new thread."""

    def __init__(self, start: Callable[["_Replies"], None]) -> None:
        self._queue: SimpleQueue[tuple[bytes, bytes] | None] = SimpleQueue()
        self._failure: ServerError | None = None
        threading.Thread(target=self._run, args=(start,), daemon=True).start()

    def wait_for(self, request: bytes, wait: float) -> bytes:
        """The reply to `request`. Replies to earlier requests, which Ctrl-C interrupted, are passed over."""
        try:
            while exchange := self._queue.get(self._failure is None, wait):
                answered, reply = exchange
                if answered == request:
                    return reply
        except Empty:
            pass
        raise self._failure or ServerError("DEADLINE_EXCEEDED", f"no answer within {wait:g} s")

    def add(self, request: bytes, reply: bytes) -> None:
        self._queue.put((request, reply))

    def end(self, call: Any) -> None:
        status = "UNAVAILABLE" if call.code() == grpc.StatusCode.OK else call.code().name
        self._failure = ServerError(status, call.details() or "the server ended the call")
        self._queue.put(None)

    def _run(self, start: Callable[["_Replies"], None]) -> None:
        with suppress(ValueError):  # the channel was closed first, so nobody is waiting
            try:
                start(self)
            except grpc.RpcError as error:
                self.end(error)


def _open_channel(target: Target) -> grpc.Channel:
    address = grpc_address(target.address)
    options = client_options(target.address)
    if not target.tls:
        return grpc.insecure_channel(address, options)
    if target.server_name:
        options.append(("grpc.ssl_target_name_override", target.server_name))
    roots = target.certificate.encode() if target.certificate else None
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(roots), options)
