"""A user's family in a round. The seal keeps its file, and the digests of the other files that it uses."""

import os
import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from env_server.contest.runs.listed_worlds import Kept, ListedWorld, signature
from env_server.worlds.fresh_draw import check_same_after_restart
from env_server.worlds.sources import Member
from env_server.worlds.used_files import UsedFiles, digest_of
from env_server.worlds.user_family import UserFamily, code_file
from mdp_core.errors import UserError

TRIAL_DRAWS = 32  # to find a function's faults, the files that it uses, its largest worlds and those that it repeats


@dataclass(frozen=True)
class ListedFunction(ListedWorld):
    """Gives its worlds only for as long as all that decides them is as it was."""

    family: UserFamily
    used: UsedFiles
    about: dict[str, Any]
    """A stored format: `path`, the `digest` of the seed 0's world, the digests of other `files`, and their `time`."""

    @property
    def sample_seeds(self) -> range:
        return range(TRIAL_DRAWS)

    @cached_property
    def signatures(self) -> list[str]:
        """A function that ignores its rng, or picks from a few worlds, gives entrants the same ones."""
        counts: Counter[str] = Counter()
        repeated = set()
        for seed in self.sample_seeds:
            world = self.family.build(seed)
            counts[world.digest] += 1
            if counts[world.digest] == 2:
                repeated.add(signature(world))
        return sorted(repeated)

    @property
    def is_stale(self) -> bool:
        return self.used.are_stale

    def check_unchanged(self) -> None:
        folder = self.family.path.resolve().parent
        known = self.about["files"]
        # A file that only rare worlds need was not met before the seal, so only its time can tell.
        others = {_name(path, folder): path for path in self.used.digests if path != self.family.path.resolve()}
        newer = [name for name, path in others.items() if name not in known and _time_of(path) > self.about["time"]]
        _refuse_changes(self.family.spec, changed_files(self.about, folder) + newer)
        if self.family.build(0).digest != self.about["digest"]:
            raise UserError(
                f"{self.family.spec} no longer draws the worlds that it did. Something else that it depends on, such "
                "as an installed package, has changed: put that back."
            )

    def kept(self) -> Kept:
        return self.about, self.family.code


def open_function(name: str, path: Path) -> ListedWorld:
    """From the files as they are now."""
    began = time.time()
    used = UsedFiles()
    family = UserFamily(name, path, used=used)
    member = family.member()
    if not member.is_family:
        return ListedDraw(member, used)
    first_digest, *_ = [family.build(seed).digest for seed in range(TRIAL_DRAWS)]
    check_same_after_restart(family, first_digest)
    own = path.resolve()
    files = {_name(file, own.parent): digest for file, digest in used.digests.items() if file != own}
    about = {"kind": "function", "path": str(own), "digest": first_digest, "files": files, "time": began}
    return ListedFunction(member, family, used, about)


@dataclass(frozen=True)
class ListedDraw(ListedWorld):
    """One world of a user's family, which the seal keeps whole."""

    used: UsedFiles

    @property
    def is_stale(self) -> bool:
        return self.used.are_stale


def sealed_function(name: str, folder: Path, about: dict[str, Any], code: bytes) -> ListedFunction:
    path = sealed_path(name, folder, about)
    _refuse_changes(name, changed_files(about, path.resolve().parent))  # before an edited module runs
    used = UsedFiles()
    family = UserFamily(name, path, code, used)
    return ListedFunction(Member(name, family.build), family, used, about)


def sealed_path(name: str, folder: Path, about: dict[str, Any]) -> Path:
    """A function runs beside its other files: in this folder or, in a rehearsal or a backup, in the original one."""
    here = folder / (code_file(name) or "")
    original = Path(about["path"])
    return original if original.exists() and not here.exists() else here


def changed_files(about: dict[str, Any], folder: Path) -> list[str]:
    """Those of a sealed function's other files that have been edited or deleted. `folder` holds its own."""
    return [name for name, digest in about["files"].items() if digest_of(folder / name) != digest]


def _refuse_changes(spec: str, changed: list[str]) -> None:
    if changed:
        raise UserError(
            f"{spec} no longer draws the worlds that it did, since {', '.join(changed)} has changed. "
            "Put that back as it was when the round began, or restart the round."
        )


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)


def _time_of(path: Path) -> float:
    return os.path.getmtime(path) if path.exists() else time.time()
