"""Lists the files of a zip or a folder without unpacking anything to disk."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Self

from env_server.submissions.records import SubmissionError

MB = 2**20
MAX_PATH_BYTES = 1_000
DIRECTORY_BYTES_PER_ENTRY = 250
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, NotImplementedError)

# What tools and operating systems leave in a folder.
LITTER = re.compile(
    r"__MACOSX|__pycache__|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|\.?venv|site-packages|"
    r"\.(git|idea|vscode|ipynb_checkpoints|\w+_cache)"
)
ENVIRONMENT_PARTS = re.compile(r"(?<=/)(?:(?:bin|lib|lib64|Lib|Scripts|include|share)(?:/|$)|pyvenv\.cfg)")


@dataclass(frozen=True)
class Entry:
    """A file that has not been read yet. The content of a link is its target."""

    path: str
    size: int
    read: Callable[[], bytes]
    is_link: bool = False
    modified: float | None = None
    """In seconds since 1970, if it is known."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        """With its final slash, or empty at the root."""
        return self.path.removesuffix(self.name)

    def at(self, path: str) -> Self:
        return replace(self, path=path)


def leaves_its_folder(path: str) -> bool:
    return bool(re.match(r"/|.:", path)) or ".." in path.split("/")


def without_litter(entries: list[Entry]) -> list[Entry]:
    """A pyvenv.cfg marks a virtual environment of any name. A path that leaves is kept, to be refused."""
    environments = {entry.folder for entry in entries if entry.name == "pyvenv.cfg"} - {""}

    def is_litter(path: str) -> bool:
        parts = ENVIRONMENT_PARTS.finditer(path, 0, MAX_PATH_BYTES)  # a zip's names can be 65 times as long
        in_environment = any(path[: part.start()] in environments for part in parts)
        return in_environment or any(map(LITTER.fullmatch, path.split("/")))

    return [entry for entry in entries if leaves_its_folder(entry.path) or not is_litter(entry.path)]


@contextmanager
def listing(path: Path, max_entries: int, max_packed: int) -> Iterator[list[Entry]]:
    """The files of a folder or a zip, which can be read until the block ends."""
    if path.is_dir():
        yield without_litter(_list_folder(path, max_entries))
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise SubmissionError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        check_size(path.name, path.stat().st_size, max_packed)
        yield list_zip(file, path.name, max_entries)


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise SubmissionError(f"{name} is larger than {limit // MB:,} MB. Leave out data, videos and environments.")


def list_zip(file: IO[bytes], name: str, max_entries: int) -> list[Entry]:
    try:
        guarded = _GuardedFile(file, max_entries * DIRECTORY_BYTES_PER_ENTRY, _too_many(name, max_entries))
        archive = zipfile.ZipFile(guarded)
        guarded.largest_read = None
    except DAMAGED:
        raise SubmissionError(f"{name} is not a zip file, or is damaged. Make or download it again.") from None
    if len(archive.infolist()) > max_entries:
        raise _too_many(name, max_entries)
    entries = []
    for member in archive.infolist():
        path = re.sub(r"(?<![^/])(\./)+|(?<=/)/+", "", member.filename.replace("\\", "/"))  # Windows tools write \
        if path and not path.endswith("/"):
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            entries.append(
                Entry(path, member.file_size, partial(_read_member, archive, member), is_link, _modified(member))
            )
    return without_litter(entries)


def file_entry(path: Path, name: str) -> Entry:
    status = path.stat()
    return Entry(name, status.st_size, partial(_read_file, path), modified=status.st_mtime)


def _modified(member: zipfile.ZipInfo) -> float | None:
    """A zip's times are local ones. Tools that keep none write 1980, or a date that does not exist."""
    try:
        return datetime(*member.date_time).timestamp() if member.date_time[0] > 1980 else None
    except ValueError:
        return None


class _GuardedFile(io.RawIOBase):
    """zipfile reads a zip's whole directory at once. This refuses a huge one before it is read and parsed."""

    def __init__(self, file: IO[bytes], largest_read: int, refusal: SubmissionError) -> None:
        self.largest_read: int | None = largest_read
        self._file = file
        self._refusal = refusal

    def read(self, size: int = -1) -> bytes:
        if self.largest_read is not None and size > self.largest_read:
            raise self._refusal
        return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1:
        raise SubmissionError(f"{member.filename} has a password. Make the zip again without one.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
        raise SubmissionError(f"{member.filename} is packed in an unusual way. Make an ordinary zip (Deflate).")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except DAMAGED:
        raise SubmissionError(f"{member.filename} is damaged in its zip. Make or download the zip again.") from None


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SubmissionError(f"Cannot read {path.name}: {error.strerror}.") from None


def _list_folder(root: Path, max_entries: int) -> list[Entry]:
    entries = []
    unread = [root]
    while unread:
        folder = unread.pop()
        try:
            paths = sorted(path for path in folder.iterdir() if not LITTER.fullmatch(path.name))
            for path in paths:
                name = path.relative_to(root).as_posix()
                if path.is_symlink():
                    entries.append(Entry(name, 0, partial(os.fsencode, os.readlink(path)), is_link=True))
                elif path.is_dir():
                    unread.append(path)
                elif path.is_file():
                    entries.append(file_entry(path, name))
        except OSError as error:
            raise SubmissionError(f"Cannot read the folder {folder}: {error.strerror}.") from None
        if len(entries) + len(unread) > max_entries:
            raise _too_many(root.name, max_entries)
    return entries


def _too_many(name: str, limit: int) -> SubmissionError:
    return SubmissionError(f"{name} holds more than {limit:,} files. Leave out environments and data.")
