"""A family that a user wrote: `FILE.py:function`, where `function(rng, **settings)` returns a `World`."""

import ast
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from env_server.worlds.built_in.base import Seeded
from env_server.worlds.sources import Member
from env_server.worlds.typed_settings import converted
from env_server.worlds.used_files import UsedFiles
from env_server.worlds.world import World
from mdp_core.errors import UserError
from mdp_core.formats.files import read_bytes
from mdp_core.formats.settings import checked
from mdp_core.formats.specs import forget_code, load_code, parse_options, split_spec

MAX_BYTES = 1_000_000
EXAMPLE = "my_family"
TELLING_SEEDS = (1, 2, 3)  # a function whose worlds for these equal its first is taken to ignore its rng


def code_file(spec: str) -> str | None:
    """The Python file that a WORLD names, if it names one."""
    name, _ = split_spec(spec)
    return next((place for place in (name, name.rpartition(":")[0]) if place.lower().endswith(".py")), None)


class UserFamily:
    """Calls the user's function, and turns whatever goes wrong in it into an error that shows the user's own line."""

    def __init__(self, spec: str, path: Path, code: bytes | None = None, used: UsedFiles | None = None) -> None:
        """`code` stands in for the file, which then need not exist. `used` records the other files that it needs."""
        name, pairs = split_spec(spec)
        if code_file(spec) == name:
            raise UserError(f"Name the function too, as in {name}:{EXAMPLE}.")
        self.spec = spec
        self.path = path
        self.code = read_bytes(self.path, MAX_BYTES) if code is None else code
        self._settings = parse_options(pairs)
        self._seed = None
        self._used = used
        self._notes: tuple[str, ...] = ()
        if "seed" in self._settings:
            self._seed = checked(Seeded, {"seed": self._settings.pop("seed")}, name).seed
        function_name = name.rpartition(":")[2]
        if used:
            forget_code(self.path)  # or its imports would not happen again
        with self._running():
            _check_neighbours(self.path, self.code)
            function = load_code(f"{self.path}:{function_name}", "function", EXAMPLE, source=self.code)
        if not callable(function):
            raise UserError(f"{name} must be a function that takes rng and returns a World.")
        self._function = function
        self._check_arguments(function_name)
        self._settings = {key: self._converted(key, value) for key, value in self._settings.items()}

    def member(self) -> Member:
        """The family, or its one world if the settings give a seed."""
        world = self.build(self._seed or 0)
        if world.digest != self.build(self._seed or 0).digest:
            raise UserError(
                f"{self.spec} gives two different worlds for one seed. Draw only from its argument rng, and not "
                "from `random`, `np.random` or a generator of its own."
            )
        if self._seed is not None:
            return Member.fixed(world)
        if all(self.build(seed).digest == world.digest for seed in TELLING_SEEDS):
            self._notes = (f"{self.spec} gave one world for every seed that was tried. For fresh ones, draw from rng.",)
        return Member(self.spec, self.build)

    def build(self, seed: int) -> World:
        with self._running(f"\nTo see it again, add the setting seed={seed}." if seed else ""):
            world = self._function(np.random.default_rng(seed), **self._settings)
        if not isinstance(world, World):
            returned = "nothing" if world is None else f"a {type(world).__name__}"
            raise UserError(f"{self.spec} returned {returned}, not a World. End it with: return from_table(P)")
        return replace(world, name=self.spec, notes=world.notes + self._notes)

    def _check_arguments(self, function_name: str) -> None:
        try:
            inspect.signature(self._function).bind("rng", **self._settings)
        except (TypeError, ValueError) as error:
            arguments = ", ".join(["rng", *(f"{key}={value!r}" for key, value in self._settings.items())])
            raise UserError(f"{self.path}: cannot call {function_name}({arguments}): {error}.") from None

    def _converted(self, key: str, value: Any) -> Any:
        """Where the default is text, words such as "none" stay text."""
        parameter = inspect.signature(self._function).parameters.get(key)
        default = parameter.default if parameter else None
        return value if isinstance(default, str) else converted(self.spec, key, value, default)

    @contextmanager
    def _running(self, advice: str = "") -> Iterator[None]:
        try:
            recording = self._used.recording() if self._used else nullcontext()
            with recording, redirect_stdout(sys.stderr):  # a stray print would spoil --json
                yield
        except (Exception, SystemExit) as error:
            raise UserError(self._describe(error) + advice) from None

    def _describe(self, error: BaseException) -> str:
        cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        if isinstance(error, FileNotFoundError):
            cause += "\nFor a file beside this one, write Path(__file__).with_name(NAME)."
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = [number for file, number in places if number and Path(file) == self.path.resolve()]
        if not own:
            return cause if isinstance(error, UserError) else f"{self.path}: {cause}"
        line = b"".join(self.code.splitlines()[own[-1] - 1 : own[-1]]).decode(errors="replace").strip()
        return f"{self.path}, line {own[-1]}:\n    {line}\n{cause}"


def _check_neighbours(path: Path, code: bytes) -> None:
    """Python keeps one module for each name, so another folder's `helper.py` would stand in for this folder's."""
    for name in sorted(_imported_names(path, code) - sys.stdlib_module_names):
        neighbour = path.with_name(f"{name}.py")
        found = importlib.util.find_spec(name) if neighbour.is_file() else None
        other = Path(found.origin) if found and found.origin else neighbour
        if other != neighbour and other.is_file() and other.read_bytes() != neighbour.read_bytes():
            raise UserError(f"{path} would import {other} in place of {neighbour}. Rename one of them.")


def _imported_names(path: Path, code: bytes) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(ast.parse(code, path.resolve())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return names
