"""gRPC's limit: a server with our options and event loop that does nothing but answer."""

import queue
import threading
import time
from pathlib import Path
from typing import Any

import click
import grpc
import numpy as np

from env_server.server.limits import MAX_STREAMS
from env_server.server.listener import Tls, on_loop
from mdp_core.proto import environment_pb2 as pb
from mdp_core.protocol import codec
from mdp_core.protocol.channel_options import client_options, server_options
from mdp_core.protocol.steps import INT, OUTCOME_CODE
from mdp_core.support.processes import LISTENING, allow_many_files, exit_with_parent


def rate(address: str, messages: int) -> float:
    """Empty messages a second, on a blocking stream with our client's options."""
    with grpc.insecure_channel(address, client_options(address)) as channel:
        requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        step: Any = channel.stream_stream(f"/{codec.SERVICE}/Step")
        replies = step(iter(requests.get, None))
        requests.put(b"")
        next(replies)
        began = time.perf_counter()
        for _ in range(messages):
            requests.put(b"")
            next(replies)
        seconds = time.perf_counter() - began
        requests.put(None)
    return messages / seconds


@click.command()
@click.option("--lanes", default=0, help="Answer with a fixed reply of this many lanes, which a driver can read.")
@click.option("--tls", nargs=2, type=Path)
def main(lanes: int, tls: tuple[Path, Path] | None) -> None:
    exit_with_parent()
    allow_many_files()
    states = np.zeros(lanes, INT)
    run = pb.ResetResponse(run_id="0" * 24, current_states=[0] * lanes, action_count=4)
    reply = codec.encode_reply(1, states, np.zeros(lanes), np.ones(lanes, OUTCOME_CODE), states) if lanes else b""

    async def reset(request: bytes, context: Any) -> bytes:
        return run.SerializeToString()

    async def step(requests: object, context: Any) -> None:
        while await context.read() is not grpc.aio.EOF:
            await context.write(reply)

    async def start() -> tuple[object, int]:
        methods: Any = {
            "Reset": grpc.unary_unary_rpc_method_handler(reset),
            "Step": grpc.stream_stream_rpc_method_handler(step),
        }
        server = grpc.aio.server(
            handlers=[grpc.method_handlers_generic_handler(codec.SERVICE, methods)], options=server_options(MAX_STREAMS)
        )
        address = "127.0.0.1:0"
        port = server.add_secure_port(address, Tls(*tls).credentials()) if tls else server.add_insecure_port(address)
        await server.start()
        return server, port

    running = on_loop(start())
    click.echo(f"{LISTENING}127.0.0.1:{running[1]}")
    threading.Event().wait()


if __name__ == "__main__":
    main()
