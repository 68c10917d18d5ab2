"""Writing tickets to the file that is their only copy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.outputs import check_not_published
from env_server.contest.store.database import StoreError
from env_server.contest.store.store import Store
from mdp_core.errors import UserError
from mdp_core.formats.files import creating
from mdp_core.formats.tables import table_bytes


class IssuedTicket(NamedTuple):
    """A row of the ticket file."""

    id: str
    name: str
    email: str
    alias: str
    ticket: str


@contextmanager
def issuing(store: Store, path: Path | None) -> Iterator[list[IssuedTicket]]:
    """A transaction whose tickets are on the disk before it commits. Without a `path`, it may issue none."""
    if path:
        check_not_published(store.folder, path)
    issued: list[IssuedTicket] = []
    written = False
    try:
        with store.writing():
            yield issued
            if path:
                with creating(path, 0o600) as file:
                    file.write(table_bytes(IssuedTicket._fields, issued))
                written = True
            elif issued:
                raise UserError(
                    f"{len(issued)} of these people have no ticket yet, such as {issued[0].name} ({issued[0].id}). "
                    "Give --tickets NEW.csv for their tickets. Nothing was changed."
                )
    except FileExistsError:
        raise UserError(
            f"{path} already exists, and may be the only copy of some tickets. Choose a new name."
        ) from None
    except StoreError:
        if path and written:  # these tickets were never valid
            path.unlink(missing_ok=True)
        raise
