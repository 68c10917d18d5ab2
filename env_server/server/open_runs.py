"""The runs of an open server: anyone may open one, and old ones make room for new."""

import secrets
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from env_server.logs import QuietLog
from env_server.server.limits import Limits
from env_server.server.run import Refusal, Run, report_task
from env_server.server.run_source import Caller, check_reset_outside_contest
from env_server.simulation.masking import MaskedWorlds
from env_server.simulation.simulator import Simulator, new_rng_states, warm_up
from mdp_core.proto import environment_pb2 as pb
from mdp_core.support.arrays import Ints


@dataclass(eq=False, slots=True)
class _OpenRun:
    """A run, who opened it, and how many streams are stepping it."""

    run: Run
    peer: str
    request_id: str
    streams: int = 0

    @property
    def lanes(self) -> int:
        return len(self.run.simulator.lanes)


_Queue = OrderedDict[_OpenRun, None]  # longest unused first


class _IdleRuns:
    """The runs without a stream, which are the only ones that may be dropped."""

    def __init__(self) -> None:
        self.lanes = 0
        self._all = _Queue()
        self._finished = _Queue()
        self._by_peer: dict[str, _Queue] = {}

    def __len__(self) -> int:
        return len(self._all)

    def add(self, idle: _OpenRun) -> None:
        self._all[idle] = None
        self._by_peer.setdefault(idle.peer, _Queue())[idle] = None
        if idle.run.simulator.finished:
            self._finished[idle] = None
        self.lanes += idle.lanes

    def remove(self, idle: _OpenRun) -> None:
        del self._all[idle]
        del self._by_peer[idle.peer][idle]
        if not self._by_peer[idle.peer]:
            del self._by_peer[idle.peer]
        self._finished.pop(idle, None)
        self.lanes -= idle.lanes

    def next_to_drop(self, peer: str) -> _OpenRun:
        """A finished run, or else one of the peer who needs the room, or else anyone's."""
        return next(iter(self._finished or self._by_peer.get(peer) or self._all))


class OpenRuns:
    """The RunSource of `env-server serve`.

    `secret` seeds the runs' random numbers. A run that brings its own seed has it mixed with `salt`, since an
    agent that could compute those numbers would know each outcome in advance.
    """

    def __init__(self, masked: MaskedWorlds, secret: int, salt: int, limits: Limits | None = None) -> None:
        self._masked = masked
        self._secret = secret
        self._salt = salt
        self._limits = limits or Limits()
        self._log = QuietLog()
        self._by_id: dict[str, _OpenRun] = {}
        self._by_request_id: dict[str, _OpenRun] = {}
        self._by_stream: dict[Caller, _OpenRun] = {}
        self._idle = _IdleRuns()
        self._runs_opened = 0
        self._lanes = 0
        warm_up()

    @contextmanager
    def attend(self, caller: Caller) -> Iterator[None]:
        try:
            yield
        finally:
            self._detach(caller)

    async def reset(self, caller: Caller, request: pb.ResetRequest) -> pb.ResetResponse:
        check_reset_outside_contest(request)
        if request.task_only:
            return report_task(self._masked, self._lanes_asked(request), request.episodes)
        if request.run_id:
            return self._find(request.run_id).run.report()
        opened = self._by_request_id.get(request.request_id) or self._open(caller, request)
        return opened.run.report()

    async def step(self, caller: Caller, run_id: str, sequence: int, actions: bytes) -> bytes:
        opened = self._by_stream.get(caller)
        if opened is None or opened.run.id != run_id:
            opened = self._find(run_id)
            self._attach(caller, opened)
        return opened.run.step(sequence, actions)

    def _find(self, run_id: str) -> _OpenRun:
        if run_id not in self._by_id:
            raise Refusal("NOT_FOUND", "No such run: the server has restarted or dropped it. Begin a new run.")
        return self._by_id[run_id]

    def _lanes_asked(self, request: pb.ResetRequest) -> int:
        most = min(self._limits.lanes, self._limits.total_lanes)
        if request.lanes > most:
            raise Refusal("INVALID_ARGUMENT", f"A run can have at most {most:,} lanes here, not {request.lanes:,}.")
        return request.lanes or 1

    def _open(self, caller: Caller, request: pb.ResetRequest) -> _OpenRun:
        lanes = self._lanes_asked(request)
        self._make_room(caller, lanes)
        self._runs_opened += 1
        if request.HasField("seed"):
            rng_states = seeded_rng_states(lanes, self._salt, request.seed)
        else:
            rng_states = new_rng_states(lanes, 2, self._secret, self._runs_opened)
        run = Run(secrets.token_hex(12), Simulator(self._masked, rng_states, request.episodes))
        opened = _OpenRun(run, caller.peer, request.request_id)
        self._by_id[run.id] = opened
        if request.request_id:
            self._by_request_id[request.request_id] = opened
        self._lanes += lanes
        self._idle.add(opened)
        episodes = request.episodes or "endless"
        self._log("run %d: %d lane(s), %s episodes, for %s", self._runs_opened, lanes, episodes, caller.peer)
        return opened

    def _make_room(self, caller: Caller, lanes: int) -> None:
        def too_many(runs: int, lanes_held: int) -> bool:
            return runs >= self._limits.runs or lanes_held + lanes > self._limits.total_lanes

        if too_many(len(self._by_id) - len(self._idle), self._lanes - self._idle.lanes):
            raise Refusal("RESOURCE_EXHAUSTED", "The server is full of runs in play. Try later, or with fewer lanes.")
        while too_many(len(self._by_id), self._lanes):
            dropped = self._idle.next_to_drop(caller.peer)
            self._idle.remove(dropped)
            del self._by_id[dropped.run.id]
            self._by_request_id.pop(dropped.request_id, None)
            self._lanes -= dropped.lanes

    def _attach(self, caller: Caller, opened: _OpenRun) -> None:
        """A stream keeps the run that it stepped last from being dropped."""
        self._detach(caller)
        if not opened.streams:
            self._idle.remove(opened)
        opened.streams += 1
        self._by_stream[caller] = opened

    def _detach(self, caller: Caller) -> None:
        if opened := self._by_stream.pop(caller, None):
            opened.streams -= 1
            if not opened.streams:
                self._idle.add(opened)


def seeded_rng_states(lanes: int, salt: int, seed: int) -> Ints:
    """For a run that brings its own seed. The first number sets these apart from those of runs that bring none."""
    return new_rng_states(lanes, 1, salt, seed)
