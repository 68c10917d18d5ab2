"""The side that knows the truth: worlds, the simulator, the gRPC service, scoring and contests.

    from env_server import World, load_world, serve
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from env_server.server import Server, serve
    from env_server.worlds import World, load_world
    from env_server.worlds.arrays import from_pymdptoolbox, from_quantecon

__all__ = ["Server", "World", "from_pymdptoolbox", "from_quantecon", "load_world", "serve"]

_HOMES = {
    "Server": "server",
    "serve": "server",
    "World": "worlds",
    "load_world": "worlds",
    "from_pymdptoolbox": "worlds.arrays",
    "from_quantecon": "worlds.arrays",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `--help` stays quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
