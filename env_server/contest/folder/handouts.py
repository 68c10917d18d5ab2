"""The handout of a judged round, as files in the contest's folder."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.outputs import HANDOUT
from env_server.contest.folder.settings import ContestSettings, Rules
from env_server.homework.handout import carried_settings, handout, has_other_deadline
from env_server.homework.practice import for_students
from env_server.submissions.records import MAIN
from mdp_core.errors import UserError
from mdp_core.formats.files import read_bytes, replacing
from mdp_core.support.outputs import unused_old_name

HOMEWORK = "homework"  # the preset, and its round
MAX_BYTES = 1_000_000


class WrittenHandout(NamedTuple):
    """Where a handout is, and where the different one that it replaced is kept."""

    folder: Path
    earlier: Path | None


def handout_folder(folder: Path, round_name: str) -> Path:
    return folder / (HANDOUT if round_name == HOMEWORK else f"{HANDOUT}-{round_name}")


def write_handout(folder: Path, settings: ContestSettings, round_name: str, rules: Rules) -> WrittenHandout:
    """The instructor may have edited the old one, so that is kept."""
    target = handout_folder(folder, round_name)
    written = settings.rounds.get(round_name)
    texts = handout(rules.homework, (written and written.title) or settings.title, written.closes if written else None)
    files = {target / name: text.encode() for name, text in texts.items()}
    earlier = None
    if any(path.exists() and path.read_bytes() != content for path, content in files.items()):
        earlier = shutil.copytree(target, unused_old_name(target))
    target.mkdir(exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
    return WrittenHandout(target, earlier)


def is_stale(folder: Path, settings: ContestSettings, round_name: str, rules: Rules) -> bool:
    """Whether it gives other rules or another deadline than these. Edits of its wording do not count."""
    target = handout_folder(folder, round_name)
    written = settings.rounds.get(round_name)
    with suppress(UserError):
        carried = carried_settings(_text(target / MAIN), target / MAIN)
        if carried is not None and carried != for_students(rules.homework):
            return True
        return written is not None and has_other_deadline(_text(target / "README.md"), written.closes)
    return False


def _text(path: Path) -> str:
    return read_bytes(path, MAX_BYTES).decode(errors="replace")
