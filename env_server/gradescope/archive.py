"""Writes the zip that Gradescope takes."""

import io
import stat
import zipfile
from contextlib import suppress
from pathlib import Path

from env_server.gradescope.carried_round import RULES, CarriedRound
from env_server.gradescope.project import dependency_files, project_files
from env_server.gradescope.report import Report

SCRIPTS = ("setup.sh", "run_autograder", "environment.sh", "install_programs.py")
UNIX = 3  # the system that made a zip's entry, which says how its permissions are read


def is_autograder(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return RULES in archive.namelist()
    return False


def archive_bytes(round_: CarriedRound) -> bytes:
    folder = Path(__file__).with_name("scripts")
    files = {name: (folder / name).read_text("utf-8").encode() for name in SCRIPTS}  # as text, to lose Windows' \r
    files["unjudged.json"] = Report(round_.settings).as_json()
    files |= dependency_files(round_.settings) | round_.files() | project_files()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = UNIX
            entry.external_attr = (stat.S_IFREG | (0o700 if name in SCRIPTS else 0o600)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
