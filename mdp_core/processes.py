"""Starting the other side as a process that never outlives its parent.

The child watches a pipe whose other end the parent holds. However the parent ends, the system closes it.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from typing import IO, Any

WATCH = "BLACKBOX_EXIT_WITH_PARENT"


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


def stop_child(child: "subprocess.Popen[str]") -> None:
    with child:  # closes the pipes and waits
        child.kill()


def exit_with_parent() -> None:
    """In a process from `start_child`, begins to watch the parent."""
    if os.environ.pop(WATCH, None):
        pipe = os.dup(0)  # on Windows, a blocked read of standard input itself stalls the loading of DLLs
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        threading.Thread(target=lambda: (os.read(pipe, 1), os._exit(1)), daemon=True).start()
