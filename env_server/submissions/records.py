"""What reading a download gives."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from mdp_core.errors import UserError

MAIN = "my_agent.py"
RUN = "run.txt"


class SubmissionError(UserError):
    """A submission cannot be used. The message is for the student who made it."""


class Identifier(NamedTuple):
    """Something that a download says about a person or group.

    The kinds are id (a folder's name), name, email, student_id, username, canvas_id, canvas_anonymous_id,
    moodle_participant and brightspace_id.
    """

    kind: str
    value: str


@dataclass(frozen=True)
class Program:
    """One student's files, with `my_agent.py` or `run.txt` at their root. `notes` tell what was chosen or changed."""

    files: dict[str, bytes]
    notes: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """Equal for equal files, however they were packed."""
        digest = hashlib.sha256()
        for name in sorted(self.files):
            digest.update(name.encode() + b"\0" + hashlib.sha256(self.files[name]).digest())
        return digest.hexdigest()


@dataclass(frozen=True)
class Submission:
    """What one person or group has handed in. It has either a program or a problem.

    source: Its name in the download, by which an instructor can find it.
    submitters: The identifiers of each person. Only Gradescope lists several; other systems name a group once.
    late: None unless the download says so, which only Canvas's does.
    submitted_at: With a time zone from Gradescope, and in the course's local time from Blackboard and Brightspace.
    upload: Canvas's number for its latest file. Later uploads have higher ones.
    modified: The time of its newest file. That may be when it was saved, downloaded or copied.
    """

    source: str
    submitters: tuple[tuple[Identifier, ...], ...]
    late: bool | None
    submitted_at: datetime | None
    program: Program | None
    problem: str | None
    upload: int | None = None
    modified: float | None = None


@dataclass(frozen=True)
class Download:
    """A class's submissions. `unowned` names the entries that belong to nobody."""

    system: str
    submissions: tuple[Submission, ...]
    unowned: tuple[str, ...]
