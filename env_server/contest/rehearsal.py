"""A simulated class, playing a throwaway copy of the contest on this machine."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np
import tomlkit

from env_server.contest.changes import open_round
from env_server.contest.enrolment import enrol
from env_server.contest.folder import Contest, create_folder
from env_server.contest.roster import Person
from env_server.server import bind, on_loop
from mdp_core import wire
from mdp_core.addresses import DEFAULT_HOST, join_address
from mdp_core.arrays import Ints
from mdp_core.processes import allow_many_files, start_server, stop_child
from mdp_core.proto import environment_pb2 as pb
from mdp_core.ticket import Ticket


class Understudy(NamedTuple):
    tickets: list[Ticket]
    process: int


@dataclass
class _Tally:
    waits: list[float] = field(default_factory=list)
    by_entrant: list[int] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@contextmanager
def understudy(contest: Contest, name: str, entrants: int) -> Iterator[Understudy]:
    """Serves the round on loopback, with its own secrets and store, on the same disk as the real one."""
    rules = contest.settings.round(name).model_dump(exclude={"opens", "closes"}, exclude_none=True)
    if (file := contest.folder / rules["world"]).is_file():
        rules["world"] = str(file.resolve())
    with bind(DEFAULT_HOST, 0) as probe:
        address = join_address(DEFAULT_HOST, probe.getsockname()[1])
    settings = {"address": address, "tls": contest.settings.uses_tls, "references": [], "rounds": {name: rules}}
    with tempfile.TemporaryDirectory(prefix="rehearsal-", dir=contest.folder, ignore_cleanup_errors=True) as folder:
        create_folder(Path(folder), tomlkit.dumps(settings), DEFAULT_HOST)
        with Contest(Path(folder)) as copy:
            people = [Person(f"r{n}", "", "", {"system": "generic"}) for n in range(entrants)]
            tickets = [Ticket.decode(issued.ticket) for issued in enrol(copy, people, Path(folder, "tickets.csv"))]
            open_round(copy, name, minutes=24 * 60)
        server, _ = start_server(["contest", "serve", "--board-port", 0, "--", folder])
        try:
            yield Understudy(tickets, server.pid)
        finally:
            stop_child(server)


def drive(tickets: Sequence[Ticket], name: str, seconds: float, latency: float = 0.0) -> dict[str, Any]:
    """Every ticket opens its run at once. Then all play at random, each on its own connection."""
    allow_many_files()
    return on_loop(_drive(tickets, name, seconds, latency))


async def _drive(tickets: Sequence[Ticket], name: str, seconds: float, latency: float) -> dict[str, Any]:
    tally, began = _Tally(), time.perf_counter()
    players = [_Player(ticket, tally) for ticket in tickets]
    runs = await asyncio.gather(*(player.open(name) for player in players))
    opened = time.perf_counter()
    await asyncio.gather(*(p.play(run, opened + seconds, latency) for p, run in zip(players, runs, strict=True) if run))
    played = time.perf_counter() - opened
    await asyncio.gather(*(player.channel.close(None) for player in players))
    median, slow = np.percentile(tally.waits or [0], (50, 99)).tolist()
    return {
        "entrants": len(tickets),
        "errors": tally.errors,
        "opening_seconds": opened - began,
        "playing_seconds": played,
        "messages": len(tally.waits),
        "messages_per_second": len(tally.waits) / played,
        "median_ms": 1000 * median,
        "p99_ms": 1000 * slow,
        "slowest_share": min(tally.by_entrant, default=0) / max([1, *tally.by_entrant]),
    }


class _Player:
    def __init__(self, ticket: Ticket, tally: _Tally) -> None:
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        if ticket.certificate:
            trust = grpc.ssl_channel_credentials(ticket.certificate.encode())
            self.channel = grpc.aio.secure_channel(ticket.address, trust, options)
        else:
            self.channel = grpc.aio.insecure_channel(ticket.address, options)
        self._metadata, self._tally = (("authorization", f"Bearer {ticket.secret}"),), tally

    async def open(self, name: str) -> pb.ResetResponse | None:
        request = pb.ResetRequest(round=name, request_id=secrets.token_hex(8)).SerializeToString()
        reset: Any = self.channel.unary_unary(f"/{wire.SERVICE}/Reset")
        try:
            return pb.ResetResponse.FromString(await reset(request, metadata=self._metadata, timeout=900))
        except grpc.aio.AioRpcError as error:
            self._tally.errors.append(f"{error.code().name}: {error.details()}")
            return None

    async def play(self, run: pb.ResetResponse, until: float, latency: float) -> None:
        step: Any = self.channel.stream_stream(f"/{wire.SERVICE}/Step")
        stream = step(metadata=self._metadata, timeout=until - time.perf_counter() + 60)
        states: Ints = np.array(run.current_states, wire.INT)
        sequence = 0
        choices = np.random.default_rng().integers(run.action_count, size=(97, len(states)), dtype=wire.INT)
        try:
            while (sent := time.perf_counter()) < until and (playing := states != wire.NO_STATE).any():
                sequence += 1
                actions = np.where(playing, choices[sequence % len(choices)], wire.NO_ACTION)
                await stream.write(wire.encode_request(run.run_id, sequence, actions.tobytes()))
                states = wire.decode_reply(await stream.read()).current_states
                self._tally.waits.append(time.perf_counter() - sent)
                if latency:
                    await asyncio.sleep(latency)
        except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
            self._tally.errors.append(f"{(await stream.code()).name}: {await stream.details()}")
        self._tally.by_entrant.append(sequence)
        stream.cancel()
