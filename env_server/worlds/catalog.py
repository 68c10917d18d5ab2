"""From what a user types as WORLD to its worlds."""

import importlib.util
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from env_server.worlds.built_in import mix
from env_server.worlds.built_in.base import Family, Seeded, WorldBuilder
from env_server.worlds.built_in.city import City
from env_server.worlds.built_in.deep_sea import DeepSea
from env_server.worlds.built_in.forest import Forest
from env_server.worlds.built_in.garnet import Garnet
from env_server.worlds.built_in.machine import Machine
from env_server.worlds.built_in.maze import Maze
from env_server.worlds.built_in.noisy_sea import NoisySea
from env_server.worlds.built_in.river import River
from env_server.worlds.built_in.river_swim import RiverSwim
from env_server.worlds.built_in.shortcut import Shortcut
from env_server.worlds.built_in.stock import Stock
from env_server.worlds.changes import Changes
from env_server.worlds.grid import MAX_BYTES, read_grid
from env_server.worlds.p_table import read_json_world
from env_server.worlds.sources import Member, Mixture, Source
from env_server.worlds.table import read_world
from env_server.worlds.user_family import UserFamily, code_file
from env_server.worlds.world import World, check_outcomes
from mdp_core.errors import UserError, choices
from mdp_core.formats.files import read_toml
from mdp_core.formats.settings import Settings, checked
from mdp_core.formats.specs import parse_options, split_spec

MAPS = {path.stem: path for path in sorted((Path(__file__).parent / "maps").glob("*.toml"))}
BUILDERS: dict[str, type[WorldBuilder]] = {
    "river-swim": RiverSwim,
    "forest": Forest,
    "city": City,
    "garnet": Garnet,
    "deep-sea": DeepSea,
    "maze": Maze,
    "river": River,
    "noisy-sea": NoisySea,
    "shortcut": Shortcut,
    "stock": Stock,
    "machine": Machine,
}
MIX = "mix"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
GYM = "gym:"

Spec = str | Path | World | Source | Sequence["Spec"]
"""A WORLD as text, one that is already loaded or opened, or a list of them."""


def load_world(
    spec: str | Path,
    *,
    discount: float | None = None,
    max_steps: int | None = None,
    reward_noise: float = 0,
    reward_scale: float = 1,
    action_noise: float = 0,
    seed: int | None = None,
    folder: Path = Path(),
    encoding: str | None = None,
    max_outcomes: int | None = None,
) -> World:
    """Loads a built-in name, `family:key=value,…`, a world's file, `FILE.py:function` or `gym:ID:key=value,…`.

    `seed` draws from a family whose settings give no seed. File names are relative to `folder`, and
    `encoding` overrides the one that is detected in a text file. A world with over `max_outcomes` is refused,
    and a large built-in one before it is made. `Changes` describes the other arguments.
    """
    noise = {"reward_noise": reward_noise, "reward_scale": reward_scale, "action_noise": action_noise}
    changes = checked(Changes, {"discount": discount, "max_steps": max_steps, **noise}, spec)
    seed = checked(Seeded, {"seed": seed or 0}, spec).seed
    source = open_source(spec, folder=folder, encoding=encoding, max_outcomes=max_outcomes)
    return source.pinned(seed).draw(seed, changes, max_outcomes)


def open_source(
    spec: Spec, *, folder: Path = Path(), encoding: str | None = None, max_outcomes: int | None = None
) -> Source:
    """Reads the files and checks the settings once, for any number of draws."""
    if isinstance(spec, Source):
        return spec
    if isinstance(spec, World):
        return Member.fixed(spec)
    if isinstance(spec, str | Path):
        return _open_text(str(spec), folder, encoding, max_outcomes)
    parts = [open_source(part, folder=folder, encoding=encoding, max_outcomes=max_outcomes) for part in spec]
    if not parts:
        raise UserError(f"The list of worlds is empty. Name at least one, such as {MIX}.")
    return Mixture(parts) if len(parts) > 1 else parts[0]


def is_family(spec: str) -> bool:
    """Whether `seed` makes a difference to this WORLD. No world file is read."""
    name, options = _split(spec)
    if "seed" in options:
        return False
    if code_file(spec):
        return True
    if name.startswith(GYM):
        _require_gymnasium(spec)
        from env_server.worlds.gym.environment import is_drawn_at_random

        return is_drawn_at_random(spec)
    return name == MIX or (name in BUILDERS and issubclass(BUILDERS[name], Family))


def listing() -> list[tuple[str, str, str]]:
    """Each built-in's name, description and settings with their defaults."""
    rows = [(name, read_toml(path, MAX_BYTES)["about"], "") for name, path in MAPS.items()]
    declared: dict[str, type[Settings]] = {**BUILDERS, MIX: mix.Mix}
    for name, builder in declared.items():
        settings = ", ".join(f"{key}={field.default}" for key, field in builder.model_fields.items())
        rows.append((name, builder.__doc__ or "", settings))
    return rows


def _open_text(spec: str, folder: Path, encoding: str | None, max_outcomes: int | None) -> Source:
    if file := code_file(spec):
        return UserFamily(spec, folder / file).member()
    if spec.lower().endswith(".json"):
        return Member.fixed(read_json_world(folder / spec, encoding))
    if spec.lower().endswith(".toml"):
        return Member.fixed(read_grid(folder / spec, encoding=encoding))
    if spec.lower().endswith(TABLE_SUFFIXES):
        return Member.fixed(read_world(folder / spec, encoding))
    name, options = _split(spec)
    if name.startswith(GYM):
        return _open_gym(spec)
    if name in BUILDERS:
        return _open_built_in(spec, max_outcomes)
    if name == MIX:
        settings = checked(mix.Mix, options, name)
        return _mix(settings.size).pinned(settings.seed) if "seed" in options else _mix(settings.size)
    if name not in MAPS:
        known = choices(name, [*MAPS, *BUILDERS, MIX])
        raise UserError(f"There is no world {name!r}. {known} A file must end in .toml, .csv, .json or .py.")
    if options:
        raise UserError(f"{name} has no settings, beyond --discount, --max-steps and the like.")
    return Member.fixed(read_grid(MAPS[name], name, encoding="utf-8"))


def _open_built_in(spec: str, max_outcomes: int | None = None) -> Member:
    name, options = _split(spec)
    builder = checked(BUILDERS[name], options, name)
    check_outcomes(spec, builder.least_outcomes(), max_outcomes)
    if not is_family(spec):
        return Member.fixed(builder.build(spec))
    return Member(spec, lambda seed: builder.model_copy(update={"seed": seed}).build(spec))


def _open_gym(spec: str) -> Member:
    _require_gymnasium(spec)
    from env_server.worlds.gym.environment import gym_world

    return Member(spec, partial(gym_world, spec)) if is_family(spec) else Member.fixed(gym_world(spec, None))


@cache
def _mix(size: str) -> Mixture:
    def on_common_terms(member: Member) -> Member:
        return replace(member, make=lambda seed: member.make(seed).overriding(mix.DISCOUNT, mix.MAX_STEPS[size]))

    return Mixture([on_common_terms(_open_built_in(spec)) for spec in mix.FAMILIES[size]])


def _require_gymnasium(spec: str) -> None:
    """Gymnasium is optional and slow to load, so `worlds.gym` is imported only where it is needed."""
    if importlib.util.find_spec("gymnasium") is None:
        raise UserError(f"{spec} needs Gymnasium: pip install gymnasium")


def _split(spec: str) -> tuple[str, dict[str, Any]]:
    name, pairs = split_spec(spec)
    return name, parse_options(pairs)
