"""Blackboard: `Title_username_attempt_2026-03-01-14-05-59_file`, and a receipt `.txt` for each attempt."""

import os
import re
from contextlib import suppress
from datetime import datetime

from env_server.submissions.entries import Entry
from env_server.submissions.records import SubmissionError
from env_server.submissions.systems.attempt import Attempt, Sorted, identifiers

# The word "attempt" is translated on some sites.
PATH = re.compile(
    r"(?P<source>(?P<label>[^/]{1,255}?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>[^/]+))"
)
RECEIPT = re.compile(r"[^:]*:(?P<name>.*)\((?P<username>[^()]+)\)\s*")  # its first line
MAX_RECEIPT = 2**20


def sort(entries: list[Entry]) -> Sorted:
    found = Sorted()
    matches = []
    for entry in entries:
        match = PATH.fullmatch(entry.path)
        if match and "_" in match["label"]:
            matches.append((match, entry))
        else:
            found.unowned.append(entry)
    receipts = {match["label"]: _read_receipt(entry) for match, entry in matches if not match["file"]}
    title = _title({match["label"] for match, _ in matches}, receipts)
    for match, entry in matches:
        label = match["label"]
        receipt = receipts.get(label)
        username = label.removeprefix(title)
        who = identifiers(username=username, name=receipt["name"] if receipt else None)
        attempt = Attempt(match["source"], (who,), submitted_at=_time(match["time"]))
        found.add(attempt, entry.at(match["file"]) if match["file"] else None)
    return found


def _title(labels: set[str], receipts: dict[str, re.Match[str] | None]) -> str:
    """Titles and usernames may both hold underscores. A receipt tells them apart, or else what all labels share."""
    for label, receipt in receipts.items():
        if receipt and label.endswith(f"_{receipt['username']}"):
            return label.removesuffix(receipt["username"])
    if len(labels) == 1:  # the end of a username could be someone else's, so take the longest that is possible
        return min(labels).partition("_")[0] + "_"
    shared = os.path.commonprefix(sorted(labels))  # noqa: RUF071 (these are not paths)
    return shared[: shared.rfind("_") + 1]


def _read_receipt(entry: Entry) -> re.Match[str] | None:
    with suppress(SubmissionError):
        if entry.size <= MAX_RECEIPT:
            lines = entry.read()[:500].decode(errors="replace").splitlines()
            return RECEIPT.fullmatch(lines[0]) if lines else None
    return None


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    return None
