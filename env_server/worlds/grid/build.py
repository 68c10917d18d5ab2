"""From a grid's map and rules to its world."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from env_server.worlds.grid.rules import DIRECTIONS, Grid
from env_server.worlds.grid.symbols import cell_rules, read_map, rules_without_effect
from env_server.worlds.grid.terrain import Terrain
from env_server.worlds.world import World, starting_in
from mdp_core.errors import UserError
from mdp_core.formats.files import read_toml
from mdp_core.formats.settings import checked

MAX_BYTES = 50_000_000


def read_grid(path: Path, name: str | None = None, encoding: str | None = None) -> World:
    grid = checked(Grid, read_toml(path, MAX_BYTES, encoding), path)
    world = grid_world(grid, name or str(path))
    assert world.map is not None
    return replace(world, notes=rules_without_effect(grid, world.map))


def grid_world(grid: Grid, name: str) -> World:
    picture = read_map(grid, name)
    rules = cell_rules(grid, picture, name)
    starts = np.flatnonzero(np.array([cell.start for cell in rules])[picture.cells])
    if not starts.size:
        raise UserError(f"{name}: the map has no start. Mark a cell with S.")
    mdp = Terrain(grid, rules).mdp(picture.cells, int(starts[0]))
    start = starting_in(starts, picture.cells.size)
    return World(name, mdp, start, grid.max_steps, action_names=DIRECTIONS, map=picture)
