"""Writing to paths that the instructor names. A file is replaced only if it is as the same command wrote it."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from env_server.contest.store.database import StoreError
from env_server.contest.store.store import Store
from mdp_core.errors import UserError
from mdp_core.formats.files import replacing
from mdp_core.support.outputs import check_writable, unused_old_name

INDEX = "index.csv"
HANDOUT = "handout"  # how the name of each folder for students begins


class Outputs:
    """The files of one purpose, such as "the feedback of homework". The store has the digest of each."""

    def __init__(self, store: Store, purpose: str) -> None:
        self._store = store
        self._purpose = purpose
        self._digests = store.outputs.digests(purpose)

    def is_foreign(self, path: Path) -> bool:
        """Whether replacing it would lose something."""
        if not path.exists():
            return False
        with path.open("rb") as file:
            return path.stat().st_size > 0 and hashlib.file_digest(file, "sha256").hexdigest() not in self._digests

    def check(self, paths: Collection[Path]) -> None:
        for path in paths:
            check_not_published(self._store.folder, path)
        if foreign := [path for path in paths if self.is_foreign(path)]:
            raise UserError(
                f"{foreign[0]} exists, and is not {self._purpose} as this contest wrote it. It is left as it is. "
                "Give another name, or move it away."
            )

    def prepare_folder(self, folder: Path) -> None:
        """For pages with an index. Another round's or another contest's folder is refused."""
        self.check([folder / INDEX])
        folder.mkdir(0o700, parents=True, exist_ok=True)
        check_writable(folder / INDEX)

    def write_version(self, path: Path, content: bytes, is_a_version: Callable[[Path], bool]) -> Path | None:
        """Keeps an edited version, or another contest's, under a new name. Returns that name."""
        check_not_published(self._store.folder, path)
        earlier = None
        if self.is_foreign(path) and is_a_version(path):
            earlier = path.rename(unused_old_name(path))
        self.write({path: content})
        return earlier

    def write(self, files: Mapping[Path, bytes]) -> None:
        """Writes none of them if one is in the way."""
        self.check(files)
        digests = {hashlib.sha256(content).hexdigest() for content in files.values()} - self._digests
        if digests:
            with suppress(StoreError):  # a full disk must not stop the grades from being written to another
                self._store.outputs.add((self._purpose, digest) for digest in digests)
        self._digests |= digests
        for path, content in files.items():
            with replacing(path, 0o600) as file:
                file.write(content)


def check_not_published(contest_folder: Path, path: Path) -> None:
    for handout in contest_folder.glob(f"{HANDOUT}*"):
        if handout.is_dir() and path.resolve().is_relative_to(handout.resolve()):
            raise UserError(f"{handout} is for students, so nothing private is written there. Give another place.")
