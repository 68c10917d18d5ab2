"""Worlds: an MDP with its start, step limit and names, from a built-in name, a family or a file."""

from env_server.worlds.catalog import load_world
from env_server.worlds.world import World

__all__ = ["World", "load_world"]
