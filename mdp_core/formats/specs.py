"""How users name an agent or a world: `name:key=value` for settings, `file.py:name` or `module:name` for code."""

import ast
import importlib
import importlib.util
import re
import sys
import zlib
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from mdp_core.errors import UserError, choices

_loaded: dict[Path, tuple[bytes, ModuleType]] = {}  # each file's source when it last ran, and its module


def split_spec(spec: str) -> tuple[str, list[str]]:
    """Takes "city:size=6,seed=3" apart into "city" and its KEY=VALUE pairs."""
    name, *pairs = re.split(r"[:,]\s*(?=\w+\s*=)", spec)
    return name.strip(), pairs


def parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """Numbers, lists and true/false become such values; anything else stays text."""
    options: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and key):
            raise UserError(f"A setting is written KEY=VALUE, not {pair!r}.")
        if key in options:
            raise UserError(f"The setting {key} is given twice. Keep one.")
        try:
            options[key] = ast.literal_eval(text.title() if text.lower() in ("true", "false") else text)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            options[key] = text
    return options


def load_code(spec: str, noun: str, example: str, no_file_advice: str = "", source: bytes | None = None) -> object:
    """What `path/to/file.py:name` or `module:name` refers to. Errors in that code pass through unchanged.

    A file runs once, and again only after it has been edited. `noun` and `example` word the messages, as in
    "class" and "MyAgent". `source` stands in for what the file holds.
    """
    place, _, name = spec.rpartition(":")
    if spec.lower().endswith(".py") or not place:
        raise UserError(f"Name the {noun} too, as in {spec}:{example}.")
    if place.lower().endswith(".py"):
        path = Path(place).expanduser()
        module = _import_file(path, _read(path, no_file_advice) if source is None else source)
    else:
        module = _import_module(place, name)
    if not hasattr(module, name):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise UserError(f"{place} has no {noun} {name!r}. {choices(name, own)}")
    return getattr(module, name)


def forget_code(path: Path) -> None:
    """The next `load_code` runs the file again, even if it has not been edited."""
    _loaded.pop(path.resolve(), None)


def _read(given: Path, no_file_advice: str) -> bytes:
    try:
        return given.read_bytes()
    except FileNotFoundError:
        raise UserError(f"There is no file {given}. {no_file_advice}".strip()) from None
    except OSError as error:
        raise UserError(f"Cannot read {given}: {error.strerror}.") from None


def _import_file(given: Path, source: bytes) -> ModuleType:
    path = given.resolve()
    script = sys.modules["__main__"]
    if _is_file(getattr(script, "__file__", None), path):
        return script  # the running script has named itself
    if path not in _loaded or _loaded[path][0] != source:
        _loaded[path] = (source, _run_file(path, source))
    return _loaded[path][1]


def _run_file(path: Path, source: bytes) -> ModuleType:
    _search(path.parent)
    name = _module_name(path)
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    try:
        # Python's bytecode cache would miss an edit of the same length within the same second.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module


def _module_name(path: Path) -> str:
    """The name by which its neighbours and pickle would import the file, unless that means another module."""
    if path.stem.isidentifier() and path.stem != "__main__":
        found = importlib.util.find_spec(path.stem)
        if found and _is_file(found.origin, path):
            return path.stem
    return f"user_file_{zlib.crc32(bytes(path)):08x}"


def _is_file(name: str | None, path: Path) -> bool:
    return name is not None and Path(name).resolve() == path


def _import_module(module: str, name: str) -> ModuleType:
    parts = module.split(".")
    if not all(part.isidentifier() for part in parts):
        raise UserError(f"{module!r} is neither a module's name nor a file that ends in .py.")
    if parts[0] not in sys.modules:
        _search(Path.cwd())
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # the module exists, and one of its own imports failed
        raise UserError(f"There is no module {module!r}. For a file, write {module}.py:{name}.") from None


def _search(folder: Path) -> None:
    """Lets a file import its neighbours. They come last, so that a `random.py` there shadows nothing."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()  # the file may be newer than Python's listing of its folder
