"""Reads a class's submissions from a course system's zip, the same unpacked, or a folder for each person."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

from env_server.submissions import main_file
from env_server.submissions.entries import MB, Entry, leaves_its_folder, listing
from env_server.submissions.program import program_from
from env_server.submissions.records import MAIN, Download, Program, Submission, SubmissionError
from env_server.submissions.systems import blackboard, brightspace, canvas, folders, gradescope, moodle
from env_server.submissions.systems.attempt import Attempt, Sorted
from env_server.submissions.unpacking import is_zip
from mdp_core.errors import UserError

MAX_PACKED = 20_000 * MB
MAX_ENTRIES = 500_000
MAX_KEPT = 2_000 * MB  # all programs are held in memory
MAX_WRAPPING = 3

# Canvas is last because names from the others can fit its pattern too.
SYSTEMS = {
    "Gradescope": gradescope.sort,
    "Moodle": moodle.sort,
    "Blackboard": blackboard.sort,
    "Brightspace": brightspace.sort,
    "Canvas": canvas.sort,
}


def read_download(path: Path) -> Download:
    """A fault in one submission becomes its `problem`. A fault in the download as a whole raises UserError."""
    with listing(path, MAX_ENTRIES, MAX_PACKED) as entries:
        system, found = _recognise(entries, zipped=not path.is_dir())
        if outside := [entry for entry in found.unowned if leaves_its_folder(entry.path)]:
            raise UserError(
                f"In {path}, the path {main_file.some_names(outside[:1])} leaves its folder. Download it again."
            )
        if not found.attempts:
            raise UserError(
                f"There are no submissions in {path}. Give the zip from {', '.join(SYSTEMS)} as it was downloaded, "
                f"or a folder that holds ID/{MAIN} for each person."
            )
        submissions = []
        kept = 0
        for attempts in _by_submitter(found):
            submission = _submission(attempts)
            submissions.append(submission)
            kept += sum(map(len, submission.program.files.values())) if submission.program else 0
            if kept > MAX_KEPT:
                raise UserError(f"The programs in {path} exceed {MAX_KEPT // MB:,} MB. Judge them in several parts.")
    unowned = sorted({"".join(entry.path.partition("/")[:2]) for entry in found.unowned})
    return Download(system, tuple(submissions), tuple(unowned))


def _recognise(entries: list[Entry], zipped: bool) -> tuple[str, Sorted]:
    """The system whose naming fits the most entries, after the folders that wrap them all are removed."""
    levels = [entries]
    while len(levels) <= MAX_WRAPPING and (inner := _unwrapped(levels[-1])):
        levels.append(inner)
    for level in levels:
        readings = {system: sort(level) for system, sort in SYSTEMS.items()}
        system = min(readings, key=lambda name: len(readings[name].unowned))
        others = folders.sort(readings[system].unowned)
        if len(readings[system].attempts) >= max(1, len(others.attempts)):
            return system, readings[system]
    if any(entry.path.startswith("submission_") for entry in levels[-1]) and "_export/" in entries[0].path:
        raise UserError(f"Gradescope's {gradescope.METADATA} is missing. Export the submissions again.")
    wrapped = zipped and len(levels) > 1 and not any(_is_code(entry) for entry in levels[1] if not entry.folder)
    return "folders", folders.sort(levels[1] if wrapped else entries)


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    """What is inside the one folder that holds everything, or nothing if there is none."""
    tops = {"".join(entry.path.partition("/")[:2]) for entry in entries}
    if len(tops) != 1 or not (top := tops.pop()).endswith("/") or leaves_its_folder(top):
        return []
    return [entry.at(entry.path.removeprefix(top)) for entry in entries]


def _by_submitter(found: Sorted) -> list[list[Attempt]]:
    groups = defaultdict(list)
    for source in sorted(found.attempts):
        attempt = found.attempts[source]
        groups[attempt.submitters if any(attempt.submitters) else source].append(attempt)
    return list(groups.values())


def _submission(attempts: list[Attempt]) -> Submission:
    attempt = attempts[-1]
    program = None
    problem = None
    try:
        attempt = _latest(attempts)
        program = _program(attempt, len(attempts))
    except SubmissionError as error:
        problem = str(error)
    modified = max((entry.modified for entry in attempt.files if entry.modified), default=None)
    return Submission(
        attempt.source,
        attempt.submitters,
        attempt.late,
        attempt.submitted_at,
        program,
        problem,
        attempt.upload,
        modified,
    )


def _latest(attempts: list[Attempt]) -> Attempt:
    """The latest attempt that holds code, since a report is often handed in afterwards."""
    with_code = [attempt for attempt in attempts if any(map(_is_code, attempt.files))] or attempts
    times = {attempt.submitted_at for attempt in with_code}
    if len(with_code) > 1 and (None in times or len(times) < len(with_code)):
        sources = ", ".join(attempt.source for attempt in with_code)
        raise SubmissionError(f"It is unclear which attempt is the latest: {sources}. Remove the others.")
    return max(with_code, key=lambda attempt: (attempt.submitted_at or datetime.min).replace(tzinfo=None))


def _program(attempt: Attempt, attempts: int) -> Program:
    program = program_from(attempt.files)
    notes = [*attempt.notes, *program.notes]
    if attempts > 1:
        by_name = any(main_file.is_named(entry) or is_zip(entry) for entry in attempt.files)
        if not by_name and not main_file.DEFINES_AGENT.search(program.files[MAIN]):
            raise SubmissionError(
                f"The latest attempt has only {main_file.some_names(attempt.files)}, which may belong to an earlier "
                f"one. Hand in {MAIN} and its helpers together."
            )
        notes.insert(0, f"Of {attempts} attempts, the latest with code was used: {attempt.source}.")
    return Program(program.files, tuple(notes))


def _is_code(entry: Entry) -> bool:
    packed = entry.name.lower().endswith((".zip", ".rar", ".7z", ".tar", ".gz", ".tgz"))
    return packed or main_file.is_python(entry) or main_file.is_run_file(entry)
