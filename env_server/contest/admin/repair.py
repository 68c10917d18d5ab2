"""Going on with a store whose log, people or sealed rules are damaged, where there is no backup to go back to."""

from env_server.contest.folder.contest import Contest
from env_server.contest.state.state import State
from env_server.contest.store.checked import DamagedRow
from env_server.contest.store.store import Store
from mdp_core.errors import UserError


def damaged_rows(store: Store) -> list[DamagedRow]:
    return [*store.log.damaged_rows(), *store.people.checked.damaged_rows(), *store.seals.checked.damaged_rows()]


def repair(contest: Contest) -> None:
    """Deletes the log's damaged changes, and takes every other damaged row as it reads."""
    store = contest.store
    with store.writing():
        count = len(damaged_rows(store))
        store.log.repair()
        for table in (store.people.checked, store.seals.checked):
            for row in table.damaged_rows():
                table.sign(row.values["number"])
        contest.record("repair", reason=f"{count} damaged row(s)")
        try:
            State(contest).enrolled.members()
        except (ValueError, TypeError, KeyError):
            raise UserError("The damaged rows cannot be read, so nothing was changed. Restore a backup.") from None
