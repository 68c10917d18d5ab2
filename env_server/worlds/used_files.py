"""The user's other files that a family imports or reads. A round watches them, since they decide its worlds too."""

import hashlib
import os
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import mdp_core

CACHE_SUFFIXES = (".pyc", ".nbi", ".nbc")  # Python's and numba's
WRITING = os.O_WRONLY | os.O_RDWR

_one_family_at_a_time = threading.RLock()
_opened: dict[int, set[str]] = {}  # by the thread in which a family is running


class UsedFiles:
    """Records what a family's code opens, and keeps the modules that it imports apart from other families'."""

    def __init__(self) -> None:
        self.digests: dict[Path, str] = {}
        """Of each file, as it was when the family first used it."""
        self._modules: dict[str, ModuleType] = {}
        self._seen: set[str] = set()

    @property
    def are_stale(self) -> bool:
        return any(digest_of(path) != digest for path, digest in self.digests.items())

    @contextmanager
    def recording(self) -> Iterator[None]:
        """The family's code runs in this block."""
        _listen_for_opening()
        with _one_family_at_a_time:
            others = set(sys.modules)
            sys.modules.update(self._modules)
            opened = _opened[threading.get_ident()] = set()
            writes_bytecode = not sys.dont_write_bytecode
            sys.dont_write_bytecode = True  # Python's cache would miss an edit of the same length in the same second
            try:
                yield
            finally:
                sys.dont_write_bytecode = not writes_bytecode
                del _opened[threading.get_ident()]
                self._add(opened | self._take_modules(sys.modules.keys() - others))

    def _take_modules(self, names: set[str]) -> set[str]:
        """Takes the user's own out of Python's table, so that another family imports them anew. Returns their files."""
        files = set()
        for name in names:
            module = sys.modules[name]
            file = getattr(module, "__file__", None)
            places = [file] if file else list(getattr(module, "__path__", ()))  # a package may be a bare folder
            if name in self._modules or any(_is_users(Path(place).resolve()) for place in places):
                self._modules[name] = module
                files.update(places)
        for name in self._modules.keys() & names:
            del sys.modules[name]
        return files

    def _add(self, names: set[str]) -> None:
        for name in names - self._seen:
            path = Path(name).resolve()
            if _is_users(path) and path.is_file():
                self.digests.setdefault(path, digest_of(path))
        self._seen |= names


def digest_of(path: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return ""


def _is_users(path: Path) -> bool:
    return path.suffix not in CACHE_SUFFIXES and not any(map(path.is_relative_to, _installed_places()))


@cache
def _installed_places() -> list[Path]:
    standard_library = [os.path.dirname(os.__file__), os.path.join(sys.base_prefix, "DLLs")]
    ours = [str(Path(__file__).parents[1]), *mdp_core.__path__]
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    system = ["/proc", "/sys", "/etc", "/usr/share"]
    places = [*standard_library, *ours, *packages, *system]
    return [Path(place).resolve() for place in places]


@cache  # a hook cannot be removed, so it is added once
def _listen_for_opening() -> None:
    sys.addaudithook(_note_opening)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (opened := _opened.get(threading.get_ident())) is not None:
        name, _, flags = arguments
        if not flags & WRITING:
            with suppress(TypeError):  # the number of a file that is open already
                opened.add(os.fsdecode(name))
