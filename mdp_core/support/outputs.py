"""Output files: finding out before the work starts that one could not be saved, and keeping an earlier one."""

import os
import secrets
from itertools import count
from pathlib import Path

from mdp_core.errors import UserError

CLOSE_IT = "If it is open in Excel or another program, close it there. Otherwise give another name."


def check_writable(path: Path) -> None:
    """Raises UserError unless `path` can be made or replaced. Changes nothing."""
    probe = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except FileNotFoundError:
        raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Give another name or folder.") from None
    try:
        if path.exists():
            path.open("r+b").close()
            os.replace(path, path)  # Windows refuses this while another program has the file open, even to read
    except OSError as error:
        raise UserError(f"Cannot replace {path}: {error.strerror}. {CLOSE_IT}") from None


def unused_old_name(path: Path) -> Path:
    """Where to keep an earlier version of a file or a folder."""
    names = (path.with_name(f"{path.stem}.old-{n}{path.suffix}") for n in count(1))
    return next(name for name in names if not name.exists())
