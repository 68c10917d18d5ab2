"""A round's times are in the settings, and changes of them in the log. A crash must not leave only one changed."""

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE, Dates, read_settings, write_dates
from env_server.contest.store.log import Change, Kind
from mdp_core.support.outputs import check_writable


def plan_writing_dates(contest: Contest, entry: int) -> None:
    """Call it in the transaction that logs the entry, and `write_planned_dates` after that."""
    check_writable(contest.folder / FILE)
    contest.store.unwritten_dates.add(entry)


def write_planned_dates(contest: Contest) -> None:
    """Every command calls this first, which finishes the work of one that crashed."""
    store = contest.store
    if not store.unwritten_dates.entries():
        return
    with store.writing():
        entries = store.unwritten_dates.entries()
        changes = [change for event in store.log.events() if event.number in entries for change in event.changes]
        for change in changes:
            if change.key.kind == Kind.DATES and _is_still_unwritten(contest, change):
                write_dates(contest.folder, change.key.round_name, Dates(*change.new))
        store.unwritten_dates.clear()
    contest.settings = read_settings(contest.folder)


def _is_still_unwritten(contest: Contest, change: Change) -> bool:
    """If the instructor has edited the times since, that edit holds."""
    written = read_settings(contest.folder).rounds.get(change.key.round_name)
    return written is not None and written.dates == Dates(*change.old)
