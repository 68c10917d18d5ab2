"""Opens the zips within one submission, and refuses what is too large or points outside it."""

import io
import posixpath

from env_server.submissions.entries import MAX_PATH_BYTES, MB, Entry, check_size, leaves_its_folder, list_zip
from env_server.submissions.main_file import is_named, some_names
from env_server.submissions.records import SubmissionError

MAX_PACKED = 200 * MB  # all of a submission's zips, which may well hold a virtual environment
MAX_LISTED = 100_000  # files in those zips
MAX_NESTING = 3
MAX_ZIPS = 20
MAX_BYTES = 50 * MB  # of the files that are kept
MAX_FILES = 10_000
MAX_DEPTH = 30
MAX_NAME_BYTES = 255


def is_zip(entry: Entry) -> bool:
    return entry.name.lower().endswith(".zip") and not entry.is_link


def unpacked(entries: list[Entry]) -> list[Entry]:
    """Replaces each zip by a folder of its name, until a main file appears."""
    opened: list[Entry] = []
    for nesting in range(MAX_NESTING + 1):
        _check_paths(entries)
        zips = list(filter(is_zip, entries))
        if not zips or any(map(is_named, entries)):
            break
        opened += zips
        if nesting == MAX_NESTING or len(opened) > MAX_ZIPS:
            raise SubmissionError(
                f"There are more than {MAX_ZIPS} zips, or zips within zips more than {MAX_NESTING} deep. "
                "Hand in one zip of your files."
            )
        check_size(some_names(zips), sum(entry.size for entry in opened), MAX_PACKED)
        entries = [entry for entry in entries if not is_zip(entry)]
        for archive in zips:
            inner = list_zip(io.BytesIO(archive.read()), archive.name, MAX_LISTED)
            _check_paths(inner)
            entries += [entry.at(f"{archive.path}/{entry.path}") for entry in inner]
            if len(entries) > MAX_LISTED:
                raise SubmissionError(f"The zips hold more than {MAX_LISTED:,} files. Hand in only your code.")
    return entries


def check_amount(entries: list[Entry]) -> None:
    """Goes by the sizes that are declared. Reading never yields more than those."""
    if len(entries) > MAX_FILES:
        raise SubmissionError(f"The submission has more than {MAX_FILES:,} files. Hand in only your code.")
    check_size("Unpacked, the submission", sum(entry.size for entry in entries), MAX_BYTES)


def without_links(entries: list[Entry]) -> list[Entry]:
    """A link to one of the files becomes a copy of it. Other links within the submission are left out."""
    files = [entry for entry in entries if not entry.is_link]
    by_path = {entry.path: entry for entry in files}
    for link in (entry for entry in entries if entry.is_link):
        written = link.read().decode(errors="replace") if link.size <= MAX_PATH_BYTES else "/"
        target = posixpath.normpath(posixpath.join(link.folder, written.replace("\\", "/")))
        if leaves_its_folder(target) or leaves_its_folder(written[:2].rstrip(".")):
            raise SubmissionError(
                f"{some_names([link])} is a link that leaves the submission. Hand in the file itself."
            )
        if target in by_path:
            files.append(by_path[target].at(link.path))
    return files


def read_all(entries: list[Entry]) -> dict[str, bytes]:
    """Refuses names that could not all be written into one folder."""
    check_amount(entries)
    files: dict[str, bytes] = {}
    for entry in entries:
        _check_name(entry.path)
        content = entry.read()
        if files.setdefault(entry.path, content) != content:
            raise SubmissionError(f"There are two different files named {entry.path}. Hand in only one.")
    folders = {path[:index] for path in files for index, letter in enumerate(path) if letter == "/"}
    if both := folders & files.keys():
        raise SubmissionError(f"{min(both)} is both a file and a folder. Rename one of them.")
    return files


def _check_name(path: str) -> None:
    parts = path.split("/")
    if not path.isprintable() or "\\" in path or "" in parts or "." in parts:
        raise SubmissionError(f"The name {path[:80]!a} has odd characters. Rename the file.")
    longest = max(len(part.encode()) for part in parts)
    if longest > MAX_NAME_BYTES or len(path.encode()) > MAX_PATH_BYTES or path.count("/") > MAX_DEPTH:
        raise SubmissionError(
            f"The path {path[:80]!a} is too long. The limits are {MAX_NAME_BYTES} bytes for a name, "
            f"{MAX_PATH_BYTES:,} for a path, and {MAX_DEPTH} folders deep. Rename or move the file."
        )


def _check_paths(entries: list[Entry]) -> None:
    if outside := [entry for entry in entries if leaves_its_folder(entry.path)]:
        raise SubmissionError(f"The path {some_names(outside[:1])} leaves its folder. Zip the folder itself again.")
