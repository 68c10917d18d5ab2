"""The files that students are given. They are made from the settings, so they agree with the grading."""

import re
import tomllib
from datetime import datetime

import tomlkit

from env_server.homework.practice import for_students
from env_server.homework.settings import HomeworkSettings
from env_server.submissions.records import MAIN
from env_server.templating import render
from mdp_core.errors import UserError
from mdp_core.formats.settings import checked
from mdp_core.formats.world_settings import names_in

OPENING = "# /// homework"
CLOSING = "# ///"
MARK = re.compile(r"^[ \t]*#[ \t]*///(?P<opens>[ \t]*homework)?[^\S\n]*$", re.MULTILINE)
DEADLINE = "The deadline is "
MAX_BLOCK = 30_000  # characters


def handout(
    settings: HomeworkSettings, title: str = "Adaptive dynamic programming", deadline: datetime | None = None
) -> dict[str, str]:
    """The text of README.md and of the skeleton, by file name. Neither names a secret world."""
    public = for_students(settings)
    values = {
        "settings": public,
        "parts": public.parts,
        "title": " ".join(title.split()),
        "deadline": _deadline_line(deadline),
        "same_family": public.world == settings.world,
        "worlds": names_in(public.world),
        "block": settings_block(public),
    }
    return {name: render(__package__, f"{name}.jinja", **values) for name in ("README.md", MAIN)}


def _deadline_line(deadline: datetime | None) -> str:
    return DEADLINE + (f"{deadline:%Y-%m-%d at %H:%M (%Z)}." if deadline else "announced in your course.")


def has_other_deadline(readme: str, deadline: datetime | None) -> bool:
    """False if the instructor has deleted that line, or begun it in other words."""
    return any(line.startswith(DEADLINE) and line != _deadline_line(deadline) for line in readme.splitlines())


def settings_block(settings: HomeworkSettings) -> str:
    """Comment lines that carry the settings to `agent-client check`. The judge never reads them."""
    lines = tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True)).splitlines()
    return "\n".join([OPENING, *(f"# {line}" for line in lines if line), CLOSING])


def carried_settings(text: str, source: object) -> HomeworkSettings | None:
    """The settings in a student's file, if its block is still there."""
    marks = MARK.finditer(re.sub(r"\r\n?", "\n", text))
    opening = next((mark for mark in marks if mark["opens"]), None)
    if opening is None:
        return None
    where = f"The block `{OPENING}` in {source}"
    try:
        values = tomllib.loads(_between(opening, next(marks, None)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where} is damaged: {error}. Copy it again from the handout.") from None
    return checked(HomeworkSettings, values, where)


def _between(opening: re.Match[str], closing: re.Match[str] | None) -> str:
    """The block's lines, without the # that makes them comments."""
    if closing is None or closing["opens"]:
        raise ValueError(f"its last line, `{CLOSING}`, is missing")
    block = opening.string[opening.end() : closing.start()]
    if len(block) > MAX_BLOCK:
        raise ValueError(f"it has more than {MAX_BLOCK:,} characters")
    return "\n".join(line.strip().removeprefix("#") for line in block.split("\n"))
