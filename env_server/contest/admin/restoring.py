"""Going back to a backup. What is final stays final, and the folder as it was is kept beside it."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from env_server.contest.admin.carrying import carry_erasures, carry_reveals, carry_steps, name_unfinished_runs
from env_server.contest.admin.kept_scores import blanks_for_unknown_play, kept_scores
from env_server.contest.admin.losses import is_ahead, lost_edits, lost_entries, scored_runs_since, submissions_since
from env_server.contest.admin.migration import open_contest
from env_server.contest.folder.contest import Contest, read_key, sole_judge, sole_server
from env_server.contest.folder.creation import back_up, copy_all_but_the_store, make_private_folder
from env_server.contest.folder.settings import ContestSettings
from env_server.contest.state.state import State
from env_server.contest.store.database import FILE
from env_server.contest.store.files import OldFormatError, check_intact, open_store, put_to_rest, replace_store
from env_server.contest.store.format_1 import StoreInUseError
from env_server.contest.store.log import Change, Kind
from mdp_core.errors import UserError


class Restored(NamedTuple):
    """What `restore` did."""

    kept_in: Path | None
    """The copy of the folder as it was, unless it was empty."""
    notes: list[str]


class Carried(NamedTuple):
    """What to tell the instructor about the folder as it was, and what the restored one must log."""

    notes: list[str]
    changes: list[Change]


def restore(backup: Path, folder: Path, confirm: Callable[[str], None]) -> Restored:
    """`confirm` is asked, and must raise to refuse, if people have played scored rounds since the backup."""
    if backup.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(backup.resolve()):
        raise UserError("The backup and the contest must be separate folders. The backup comes first.")
    _check_same_contest(backup, folder)
    was_empty = not (folder.is_dir() and any(folder.iterdir()))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with (
        sole_server(folder, "Stop it first."),
        sole_judge(folder),
        tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder.resolve().parent) as scratch,
    ):
        staged = Path(scratch, "contest")
        _stage(backup, staged)
        kept_in = None if was_empty else _unused_name(folder)
        with open_contest(staged) as restored:
            _check_readable(restored)
            notes, changes = _leave_present(folder, kept_in, restored, confirm) if kept_in else Carried([], [])
            restored.record(
                "restore", changes, reason=f"from {backup}" + (f"; before it: {kept_in}" if kept_in else "")
            )
            put_to_rest(restored.store.database)
        copy_all_but_the_store(staged, folder)
        replace_store(folder, staged / FILE)
    return Restored(kept_in, notes)


def _check_same_contest(backup: Path, folder: Path) -> None:
    with suppress(OldFormatError):
        open_store(backup).close()
    key = read_key(backup)
    try:
        is_same = read_key(folder) == key
    except UserError:  # the folder is new, or damaged
        is_same = not folder.is_dir() or not any(folder.iterdir()) or any(folder.glob("contest.*"))
    if not is_same:
        raise UserError(f"{backup} is not a backup of the contest in {folder}. To use it, name a new folder.")


def _stage(backup: Path, staged: Path) -> None:
    """The backup itself is never changed, not even by a migration."""
    try:
        with Contest(backup) as source:
            back_up(source, staged)
    except OldFormatError:
        shutil.copytree(backup, staged)


def _unused_name(folder: Path) -> Path:
    folder = folder.resolve()
    names = (folder.with_name(f"{folder.name}-before-restore-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def _leave_present(folder: Path, kept_in: Path, restored: Contest, confirm: Callable[[str], None]) -> Carried:
    """Copies the folder as it is to `kept_in`, and carries what is final over to `restored`."""
    try:
        present = _open_present(folder, restored.settings)
    except StoreInUseError:
        raise
    except UserError as error:
        _copy_files(folder, kept_in)
        notes = [f"Reveals and erasures since the backup could not be read, so repeat any. {error}"]
        changes = blanks_for_unknown_play(restored)
        return Carried(notes + name_unfinished_runs(restored) + _about_kept_scores(changes), changes)
    with closing(present):
        if is_ahead(restored, present):
            confirm(
                f"The backup has all that {folder} has, and later changes or play too, so the two may be swapped. "
                f"The backup comes first, and the folder to overwrite second. Overwrite {folder}?"
            )
        notes = carry_steps(present, restored)
        if runs := scored_runs_since(present, restored):
            confirm(f"{len(runs)} scored run(s) were played since the backup: {', '.join(runs)}. Set that play aside?")
            notes.append(f"This play since the backup is set aside: {', '.join(runs)}.")
        if handed_in := submissions_since(present, restored):
            confirm(f"{handed_in} submission(s) were taken since the backup. Set them aside?")
        notes += carry_reveals(present, restored) + carry_erasures(present, restored)
        restored.store.outputs.add(present.store.outputs.everything())
        changes = kept_scores(present, restored)
        notes += _about_kept_scores(changes)
        notes += lost_entries(present, restored, kept_in) + lost_edits(present.settings, restored.settings, kept_in)
        back_up(present, kept_in)
    return Carried(notes, changes)


def _about_kept_scores(changes: list[Change]) -> list[str]:
    scores = [change.new["score"] for change in changes if change.key.kind == Kind.KEPT_SCORE]
    blanks = scores.count(None)
    notes = []
    if len(scores) > blanks:
        notes.append(f"{len(scores) - blanks} score(s) of revealed rounds are kept, since nobody can play those again.")
    if blanks:
        notes.append(f"{blanks} grade(s) stay blank until the person plays again, or you `adjust` them.")
    return notes


def _open_present(folder: Path, fallback: ContestSettings) -> Contest:
    """Its settings may be the very thing that is damaged."""
    try:
        present = open_contest(folder)
    except StoreInUseError:
        raise
    except UserError:
        present = Contest(folder, fallback)
    try:
        _check_readable(present)
    except UserError:
        present.close()
        raise
    return present


def _check_readable(contest: Contest) -> None:
    check_intact(contest.store.database)
    State(contest)  # which tests the checksums


def _copy_files(folder: Path, target: Path) -> None:
    make_private_folder(target)
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns("*.lock"), dirs_exist_ok=True)
