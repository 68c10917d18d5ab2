"""Writes the code that was handed in, with ours, for a similarity checker."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.creation import make_private_folder
from env_server.contest.folder.outputs import INDEX, check_not_published
from env_server.contest.judging.batch import stored_program
from env_server.contest.judging.feedback_pages import file_stem
from env_server.contest.results.gradebook import read_gradebook
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.runs import DamagedRunError
from env_server.homework.handout import handout
from env_server.submissions.records import MAIN
from mdp_core.errors import UserError
from mdp_core.formats.tables import write_table

SUBMISSIONS = "submissions"
SKELETON = "skeleton"
OURS = "blackbox-mdp"
# The public code that a student could copy, by package.
OUR_FILES = {
    "agent_client": ("agents/**/*.py", "model*.py", "model/**/*.py", "passive.py"),
    "mdp_core": ("planners/**/*.py",),
    "env_server": ("homework/cases/*.py",),
}


class Collected(NamedTuple):
    """How many programs were written, and whose could not be, with the cause."""

    written: int
    failed: list[tuple[StoredPerson, str]]


def write_collected(contest: Contest, round_name: str, folder: Path) -> Collected:
    """A team's program is written once, or its members would match each other."""
    round_, results = read_gradebook(contest, round_name)
    if not round_.require_judged().hand_ins:
        raise UserError(f"Nothing has been handed in for {round_name!r} yet. Run `contest judge` first.")
    check_not_published(contest.folder, folder)
    make_private_folder(folder)
    names: dict[tuple[str, str], str] = {}
    index = []
    failed = []
    for result in results:
        hand_in = result.standing.submitted and result.standing.submitted.hand_in
        if not (hand_in and hand_in.program):
            continue
        submission = (hand_in.submitter or str(hand_in.entrant), hand_in.program)
        name = names.get(submission, file_stem(result.person))
        try:
            _write_files(folder / SUBMISSIONS / name, stored_program(contest.store, hand_in.program).files)
        except (DamagedRunError, OSError) as error:
            failed.append((result.person, str(error)))
        else:
            names[submission] = name
            index.append((result.person.id, result.person.name, result.person.email, name))
    _write_files(folder / SUBMISSIONS / OURS, _our_files())
    _write_files(folder / SKELETON, {MAIN: handout(round_.rules.homework)[MAIN].encode()})
    write_table(folder / INDEX, ("id", "name", "email", "folder"), index, mode=0o600)
    return Collected(len(names), failed)


def _our_files() -> dict[str, bytes]:
    """They are read as files, since the server never imports the client. Checkers want one flat folder."""
    files: dict[str, bytes] = {}
    for package, patterns in OUR_FILES.items():
        spec = find_spec(package)
        for root in map(Path, (spec and spec.submodule_search_locations) or ()):
            paths = [path for pattern in patterns for path in root.glob(pattern) if path.name != "__init__.py"]
            files |= {".".join((package, *path.relative_to(root).parts)): path.read_bytes() for path in paths}
    return files


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
