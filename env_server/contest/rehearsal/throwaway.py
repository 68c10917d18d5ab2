"""A throwaway copy of the contest on this machine, for a simulated class to play."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import tomlkit

from env_server.contest.admin.rounds import open_round
from env_server.contest.folder.contest import Contest
from env_server.contest.folder.creation import create_folder
from env_server.contest.people.class_list import Person
from env_server.contest.people.enrolment import enrol
from env_server.contest.runs.sealing import seal_round
from env_server.contest.runs.sources import source_of
from env_server.contest.state.state import State
from env_server.server.sockets import bind
from mdp_core.errors import UserError
from mdp_core.protocol.addresses import DEFAULT_HOST, join_address
from mdp_core.protocol.ticket import Ticket
from mdp_core.support.processes import start_server, stop_child

MOST_WAITING = 120  # seconds
LOOK_SECONDS = 1.5  # longer than the server takes to notice that it is idle
IDLE_SHARE = 0.1  # of one core


class ThrowawayContest(NamedTuple):
    """The simulated class's tickets, and the id of the server's process."""

    tickets: list[Ticket]
    process: int


@contextmanager
def throwaway_contest(
    contest: Contest, round_name: str, entrants: int, just_started: bool = False
) -> Iterator[ThrowawayContest]:
    """Serves the round on loopback, with its own secrets and store, on the same disk as the real one.

    A real server runs for a while before its round opens. So this one gets time to draw ahead, unless `just_started`.
    """
    round_ = State(contest).round(round_name)
    if round_.judged:
        raise UserError(f"The round {round_name!r} is judged, so nobody plays it on a server. Try `contest check`.")
    source = source_of(contest, round_)
    rounds = {round_name: round_.rules.model_dump(exclude_none=True)}
    with bind(DEFAULT_HOST, 0) as probe:
        address = join_address(DEFAULT_HOST, probe.getsockname()[1])
    settings = {"address": address, "tls": contest.settings.uses_tls, "references": [], "rounds": rounds}
    with tempfile.TemporaryDirectory(prefix="rehearsal-", dir=contest.folder, ignore_cleanup_errors=True) as folder:
        create_folder(Path(folder), tomlkit.dumps(settings), DEFAULT_HOST)
        with Contest(Path(folder)) as copy:
            people = [Person(f"r{n}", "", "", {"system": "generic"}) for n in range(entrants)]
            tickets = [Ticket.decode(row.ticket) for row in enrol(copy, people, Path(folder, "tickets.csv")).issued]
            with copy.store.writing():  # once sealed, the copy needs none of the real folder's files
                copy.record("begin", [seal_round(copy, State(copy), round_, source)], round_name)
            open_round(copy, round_name, minutes=24 * 60)
        server, _ = start_server(["contest", "serve", "--board-port", 0, "--", folder])
        try:
            if not just_started:
                _wait_until_idle(psutil.Process(server.pid))
            yield ThrowawayContest(tickets, server.pid)
        finally:
            stop_child(server)


def _wait_until_idle(server: psutil.Process) -> None:
    deadline = time.monotonic() + MOST_WAITING
    with suppress(psutil.Error):  # if the server has died, the simulated class will say so
        while time.monotonic() < deadline:
            before = _cpu_seconds(server)
            time.sleep(LOOK_SECONDS)
            if _cpu_seconds(server) - before < IDLE_SHARE * LOOK_SECONDS:
                return


def _cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in server.children(recursive=True))
