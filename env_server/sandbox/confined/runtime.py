"""The files that a confined job sees: Python, the allowed packages, our client, and a few other programs.

They are gathered once into a cached folder, mostly as hard links. What is not gathered does not exist for the job.
"""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from env_server.sandbox.confined import system_calls
from env_server.sandbox.confined.tree import Tree, files_under
from env_server.sandbox.packages import INSIDE, OURS, WITHHELD, distributions, top_entries
from env_server.sandbox.scratch import remove_folder
from mdp_core.support.user_cache import user_cache

STANDARD_LIBRARY = f"runtime/{sys.platlibdir}/python{sys.version_info.major}.{sys.version_info.minor}"
NOT_STANDARD = re.compile(r"site-packages|dist-packages|sitecustomize\.py|test|idlelib|ensurepip|config-.*")
SHELL_TOOLS = ("/bin/sh", "/bin/bash", "/usr/bin/env")
KEPT_SECONDS = 7 * 24 * 3600


def cache_folder() -> Path:
    """Root's cache is not in its home, which the users that jobs run as could not enter."""
    if chosen := os.environ.get("BLACKBOX_SANDBOX_CACHE"):
        return Path(chosen).resolve()
    if os.geteuid() == 0:
        return Path("/var/cache/blackbox-mdp")
    return user_cache().resolve() / "blackbox-mdp"


def prepare_runtime(packages: Iterable[str], programs: Iterable[str]) -> Path:
    """Returns a folder whose `root` is laid out as a file system. It is built anew when any of its sources changes."""
    allowed = distributions(packages)
    found = sorted(Path(path).absolute() for path in map(shutil.which, programs) if path)
    cache = cache_folder()
    Tree(cache).make_folder(cache)
    runtime = cache / f"runtime-{_fingerprint(allowed, found)}"
    with FileLock(cache / "lock"):
        if not runtime.exists():
            _remove_unused(cache)
            _build(cache / "unfinished", allowed, found)
            (cache / "unfinished").rename(runtime)
        os.utime(runtime)
    return runtime


def package_folder(name: str) -> Path:
    """Finds a package without importing it."""
    spec = importlib.util.find_spec(name)
    assert spec
    assert spec.origin
    return Path(spec.origin).resolve().parent


def _build(folder: Path, allowed: list[metadata.Distribution], programs: list[Path]) -> None:
    remove_folder(folder)
    tree = Tree(folder / "root")
    tree.add(_interpreter(), "runtime/bin/python3")
    (tree.root / "runtime/bin/python").symlink_to("python3")
    standard = Path(sysconfig.get_path("stdlib"))
    for entry in standard.iterdir():
        if not NOT_STANDARD.fullmatch(entry.name):
            tree.add_all(entry, f"{STANDARD_LIBRARY}/{entry.name}")
    for distribution in allowed:
        for name in _files_of(distribution):
            tree.add_all(Path(str(distribution.locate_file(name))), f"runtime/packages/{name}")
    for source, target in _our_files():
        tree.copy(source, target)  # a link would follow the edits of a source checkout
    for program in [*map(Path, SHELL_TOOLS), *programs]:
        tree.add_program(program)
    tree.add_libraries()
    system_calls.write_filter(folder / "filter.bpf")
    compile_all = [sys.executable, "-I", "-m", "compileall", "-qq", "-x", "/tests/", "runtime"]
    subprocess.run(compile_all, cwd=tree.root, umask=0o022, capture_output=True, check=False)


def _interpreter() -> Path:
    """A virtual environment's Python is a link to the real one, or a copy of it."""
    return Path(sys.executable).resolve()


def _files_of(distribution: metadata.Distribution) -> list[str]:
    entries = top_entries(distribution)
    if distribution.read_text("RECORD") is None:
        return sorted(entries)
    return [str(path) for path in distribution.files or () if path.parts[0] in entries]


def _our_files() -> Iterator[tuple[Path, str]]:
    for package in OURS:
        folder = package_folder(package)
        for path in files_under(folder):
            name = path.relative_to(folder.parent)
            if "__pycache__" not in name.parts and not re.match(WITHHELD, ".".join(name.parts)):
                yield path, f"runtime/packages/{name}"
    yield INSIDE / "sitecustomize.py", "runtime/packages/sitecustomize.py"
    yield INSIDE / "enter.py", "runtime/enter.py"


def _fingerprint(allowed: list[metadata.Distribution], programs: list[Path]) -> str:
    facts: list[object] = [(path, _version_of(path)) for path in [_interpreter(), *programs]]
    facts += [(found.name, found.version, found.read_text("RECORD")) for found in allowed]
    facts += [(target, source.read_bytes()) for source, target in _our_files()]
    facts += [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _version_of(program: Path) -> tuple[int, int]:
    status = program.stat()
    return status.st_size, int(status.st_mtime)  # a container's image keeps only whole seconds


def _remove_unused(cache: Path) -> None:
    for runtime in cache.glob("runtime-*"):
        with suppress(OSError):
            if time.time() - runtime.stat().st_mtime > KEPT_SECONDS:
                remove_folder(runtime.rename(cache / "unused"))  # never half of one under its own name
