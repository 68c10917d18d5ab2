"""A private server for offline practice. It is still another process, and the world is still hidden."""

import subprocess
import tempfile
import weakref
from pathlib import Path

from mdp_core.errors import UserError
from mdp_core.processes import start_child, stop_child


class LocalServer:
    def __init__(self, world: str | Path, seed: int | None = None) -> None:
        arguments = ["serve", "--port", 0, *(() if seed is None else ("--seed", seed)), "--", world]
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            child = start_child("env_server", arguments, stdout=subprocess.PIPE, stderr=log)
            self.stop = weakref.finalize(self, stop_child, child)
            for line in child.stdout or ():
                if line.startswith("listening on "):
                    self.address = line.split()[-1]
                    return
            self.stop()
            log.seek(0)
            raise UserError(log.read().strip().removeprefix("Error: ") or "The local server did not start.")
