"""The process between a caller and its job. It enforces the limits, and ends the job when the caller stops or dies.

The caller sends a Launch, then bytes for the job's input, and None to close that input. The supervisor sends the
job's replies as bytes, what it prints as Printed, and a Report once nothing is left of the job.
"""

import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

import psutil

from env_server.sandbox.ending import Reason
from env_server.sandbox.job import MB, UNLIMITED
from env_server.sandbox.launch import Launch
from env_server.sandbox.messages import Printed, Report, Sender, read_messages
from env_server.sandbox.meter import INTERVAL, Meter, descendants
from mdp_core.errors import UserError

RARE_INTERVAL = 2.0  # seconds between samples of a job without limits, which only note its processes

PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 127  # as in a shell


class Supervisor:
    """Runs one job to its end."""

    def __init__(self, launch: Launch, requests: Iterator[Any], caller: Sender) -> None:
        self.launch = launch
        self.requests = requests
        self.caller = caller
        self.meter = Meter(launch)
        self.reason: Reason | None = None
        self.over = threading.Event()
        self.input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def run(self) -> Report:
        with ExitStack() as cleanup:
            try:
                child = self._spawn(cleanup)
            except OSError as error:
                if self.launch.confined:
                    raise  # there, the job's command starts later, so this is the sandbox's own failure
                self.caller.send(Printed(f"Cannot run {self.launch.job.command[0]}: {error}\n".encode()))
                return Report(None, CANNOT_START, 0, 0)
            relays = self._connect(child)
            waiter = _in_background(self._wait_for, child)
            try:
                self._watch()
            finally:
                self._kill_all(child, waiter)
            self.meter.finish()
            for relay in relays:
                relay.join(None if sys.platform == "linux" else 5)  # elsewhere, a daemon may still hold the pipe
        reason = self.reason or self.meter.passed_limit()
        exit_code = self.launch.exit_code(child.returncode)
        return Report(reason, exit_code, self.meter.cpu_seconds, self.meter.peak_memory / MB)

    def stop(self, reason: Reason) -> None:
        if reason is not Reason.STOPPED or not self.over.is_set():
            self.reason = self.reason or reason
        self.over.set()

    def _spawn(self, cleanup: ExitStack) -> "subprocess.Popen[bytes]":
        talks = self.launch.job.talks
        return self.launch.spawn(
            cleanup,
            stdin=subprocess.PIPE if talks else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if talks else subprocess.STDOUT,
        )

    def _connect(self, child: "subprocess.Popen[bytes]") -> list[threading.Thread]:
        _in_background(self._read_requests)
        relays = [_in_background(self._relay, child.stderr or child.stdout, Printed)]
        if self.launch.job.talks:
            _in_background(self._write_input, child.stdin)
            relays.append(_in_background(self._relay, child.stdout, bytes))
        return relays

    def _watch(self) -> None:
        while not self.over.is_set():
            self.over.wait(RARE_INTERVAL if self.launch.job.limits == UNLIMITED else INTERVAL)
            self.meter.sample()
            if reason := self.meter.passed_limit():
                self.stop(reason)

    def _wait_for(self, child: "subprocess.Popen[bytes]") -> None:
        child.wait()
        self.over.set()

    def _read_requests(self) -> None:
        for data in self.requests:
            self.input.put(data)
        self.stop(Reason.STOPPED)

    def _write_input(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (data := self.input.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _relay(self, pipe: IO[bytes], message: Callable[[bytes], object]) -> None:
        total = 0
        while data := os.read(pipe.fileno(), 2**16):
            total += len(data)
            if total > self.launch.job.limits.output_mb * MB:
                self.stop(Reason.OUTPUT)
                return
            self.caller.send(message(data))

    def _kill_all(self, child: "subprocess.Popen[bytes]", waiter: threading.Thread) -> None:
        strays = [*descendants(), *self.meter.seen]
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)  # all at once, however fast they fork
        child.kill()
        waiter.join()
        while strays:
            for process in strays:
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(strays, timeout=0.01)
            strays = descendants()


def _in_background(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # a daemon stays among our descendants
    pipe = os.fdopen(os.dup(0), "rb")  # on Windows, a blocked read of standard input itself stalls DLL loading
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    requests = read_messages(pipe)
    caller = Sender(os.fdopen(os.dup(1), "wb"))  # under PYTHONUNBUFFERED, sys.stdout may write only part of a message
    if launch := next(requests, None):
        supervisor = Supervisor(launch, requests, caller)
        signal.signal(signal.SIGTERM, lambda *_: supervisor.stop(Reason.STOPPED))
        try:
            caller.send(supervisor.run())
        except (UserError, OSError) as error:
            print(error, file=sys.stderr, flush=True)
        except Exception:
            traceback.print_exc()
    os._exit(0)  # a normal exit would wait for the thread that reads the pipe


if __name__ == "__main__":
    main()
