"""Starting the other side as a process that never outlives its parent.

The child watches a pipe whose other end the parent holds. However the parent ends, the system closes it.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import IO, TYPE_CHECKING, Any

from mdp_core.errors import UserError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

WATCH = "BLACKBOX_EXIT_WITH_PARENT"
LISTENING = "listening on "
NOTE = "Note: "  # begins a line of an agent's output that the process which started it passes on


def start_child(
    module: str, arguments: Iterable[object], stdout: int | IO[Any] | None, stderr: int | IO[Any] | None
) -> "subprocess.Popen[str]":
    """Runs `python -m module`. Ctrl-C, or a notebook's stop button, reaches only the parent."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],  # -P: a user's random.py must not shadow ours
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {WATCH: "1", "PYTHONIOENCODING": "utf-8"},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class ServerProcess:
    """An `env-server` command that serves. It starts at once, and its parent can work on until it needs the address."""

    def __init__(self, arguments: Iterable[object]) -> None:
        with ExitStack() as cleanup:
            self._log = cleanup.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))
            self.child = start_child("env_server", arguments, stdout=subprocess.PIPE, stderr=self._log)
            cleanup.callback(stop_child, self.child)
            self.stop = cleanup.pop_all().close

    def wait_for_address(self, on_note: Callable[[str], None] = lambda _: None) -> str:
        """Returns once it listens. `on_note` is given each line that it has printed on standard error by then."""
        try:
            for line in self.child.stdout or ():
                if line.startswith(LISTENING):
                    for note in self._read_log().splitlines():
                        on_note(note)
                    return line.removeprefix(LISTENING).strip()
            raise UserError(self._read_log().strip().removeprefix("Error: ") or "The server did not start.")
        except BaseException:
            self.stop()
            raise

    def _read_log(self) -> str:
        with self._log:
            self._log.seek(0)
            return self._log.read()


def start_server(arguments: Iterable[object]) -> tuple["subprocess.Popen[str]", str]:
    """Runs an `env-server` command that serves, and returns it with its address once it listens."""
    server = ServerProcess(arguments)
    return server.child, server.wait_for_address()


def as_arguments(options: Mapping[str, object]) -> list[str]:
    """The command line that gives these options, which have their Python names. None leaves one out."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value is not None]


def stop_child(child: "subprocess.Popen[str]") -> None:
    with child:  # closes the pipes and waits
        child.kill()


def exit_without_collecting() -> None:
    """Spares the tenth of a second in which Python would free numba's objects at exit.

    Not for a process that runs a user's code, which may count on that to close its files.
    """
    atexit.register(gc.freeze)


def lower_priority() -> None:
    if sys.platform != "win32":
        os.nice(10)


def allow_many_files() -> None:
    """Each connection is an open file, and a Mac allows only 256 of those until it is asked for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (10_240, 65_536):  # some Macs refuse more than the first
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))


def tie_to_parent() -> None:
    """The first thing that a `multiprocessing` child does: leave Ctrl-C to the parent, and end when it does."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        _exit_after(parent.join)


def worker_pool(workers: int) -> "ProcessPoolExecutor":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    spawn = multiprocessing.get_context("spawn")  # a forked gRPC hangs
    return ProcessPoolExecutor(workers, spawn, initializer=tie_to_parent)


def exit_with_parent() -> None:
    """In a process from `start_child`, begins to watch the parent."""
    if os.environ.pop(WATCH, None):
        pipe = os.dup(0)  # on Windows, a blocked read of standard input itself stalls the loading of DLLs
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        _exit_after(lambda: os.read(pipe, 1))


def _exit_after(wait: Callable[[], object]) -> None:
    def wait_and_exit() -> None:
        wait()
        os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()
