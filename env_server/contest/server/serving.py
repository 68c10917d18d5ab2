"""`contest serve`: the gRPC server here, with the board in a process of its own."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from env_server.contest.board.process import BoardProcess
from env_server.contest.folder.contest import Contest, sole_server
from env_server.contest.server.contest_runs import ContestRuns
from env_server.contest.store.files import being_served
from env_server.server.listener import Server, Tls, on_loop
from env_server.server.sockets import bind
from env_server.simulation.simulator import warm_up


class Serving(NamedTuple):
    """A contest that is being served."""

    address: str
    board_url: str
    runs: ContestRuns
    board: BoardProcess

    def tick(self) -> None:
        """The upkeep that is due about once a second."""
        on_loop(self.runs.tick())
        on_loop(self.runs.stock.tick())
        self.board.keep_alive()


@contextmanager
def serving(contest: Contest, board_port: int | None) -> Iterator[Serving]:
    """Serves in the background until the block ends."""
    host, port = contest.settings.listens_on
    with ExitStack() as stack:
        stack.enter_context(sole_server(contest.folder))
        contest.check_secrets()
        bind(host, port).close()
        listener = stack.enter_context(_board_socket(contest, board_port))
        board_url = contest.settings.board_address(listener.getsockname()[1])
        stack.enter_context(being_served(contest.store))
        runs = stack.enter_context(closing(ContestRuns(contest, board_url)))
        runs.warm_up()
        warm_up()
        board = stack.enter_context(closing(BoardProcess(contest, listener)))
        tls = Tls(*contest.tls_files) if contest.tls_files else None
        server = stack.enter_context(Server(runs, host, port, tls))
        yield Serving(server.address, board_url, runs, board)


def _board_socket(contest: Contest, board_port: int | None) -> socket.socket:
    host, port = contest.settings.listens_on
    choices = (board_port, contest.settings.board_port, port % 65535 + 1)
    return bind(host, next(choice for choice in choices if choice is not None))
