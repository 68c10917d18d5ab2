"""A private server for offline practice. It is still another process, and the world is still hidden."""

import os
import secrets
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from mdp_core.formats.notes import tell
from mdp_core.support.processes import ServerProcess, as_arguments

SEED_VARIABLE = "BLACKBOX_LOCAL_SEED"


class WorldChanges(TypedDict, total=False):
    """What can be changed in a local world, as by the options of `env-server serve`."""

    discount: float | None
    max_steps: int | None
    reward_noise: float | None
    reward_scale: float | None
    action_noise: float | None


class LocalServer:
    """An `env-server serve` process, which ends with `stop`, with this object or with this process."""

    def __init__(self, world: str | Path, seed: int | None, options: Mapping[str, object]) -> None:
        """Returns before the server is ready. `options` are further ones of `serve`, by their names in Python."""
        arguments = as_arguments({"port": 0, "seed": shared_seed() if seed is None else seed, **options})
        self._process = ServerProcess(["serve", *arguments, "--", world])
        self.stop = weakref.finalize(self, self._process.stop)

    def wait_for_address(self) -> str:
        """Returns once the server listens, and passes on its notes about the world."""
        return self._process.wait_for_address(on_note=tell)

    def has_ended(self) -> bool:
        return self._process.child.poll() is not None


@contextmanager
def starting_early(
    world: str | Path | None, seed: int | None, options: Mapping[str, object]
) -> Iterator[LocalServer | None]:
    """A server to give `connect` later, if there is a local world. It starts on one core while the agent loads."""
    if world is None:
        yield None
        return
    server = LocalServer(world, seed, options)
    try:
        yield server
    finally:
        server.stop()


def shared_seed() -> str:
    """One seed for this process and its workers, so that what is learned on one local server holds on the next."""
    return os.environ.setdefault(SEED_VARIABLE, str(secrets.randbits(63)))
