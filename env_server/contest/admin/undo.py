"""Taking back an entry of the log, by logging its changes in reverse. Undoing that entry does it again."""

from env_server.contest.admin.dates import plan_writing_dates, write_planned_dates
from env_server.contest.admin.undoable import NOT_UNDOABLE, check_undoable, undone_by
from env_server.contest.folder.contest import Contest
from env_server.contest.people.teams import check_played_teams_unchanged
from env_server.contest.state.state import State
from env_server.contest.store.database import StoreError
from env_server.contest.store.log import Change, Event, Kind
from env_server.contest.store.people import Details
from mdp_core.errors import UserError

NOT_THE_INSTRUCTORS = ("begin", "migrate")


def undo(contest: Contest, number: int | None) -> tuple[Event, int]:
    """Takes back an entry, by default the instructor's latest. Returns it, and the number of the new entry."""
    if number is not None:
        return _undo(contest, number)
    latest = _latest_in_force(contest.store.log.events())
    try:
        return _undo(contest, latest.number)
    except StoreError:
        raise
    except UserError as error:
        raise UserError(f"{error}\nTo take back an earlier entry, give its number from `contest log`.") from None


def _latest_in_force(events: list[Event]) -> Event:
    """Even if it cannot be undone: an older entry is not the one that the instructor has in mind."""
    undone = undone_by(events)
    for event in reversed(events):
        if event.action in NOT_THE_INSTRUCTORS or event.number in undone or _takes_a_change_back(events, event):
            continue
        if event.changes or event.action in NOT_UNDOABLE:
            return event
    raise UserError("Nothing in the log can be undone. `contest undo DIR N` says why entry N cannot.")


def _takes_a_change_back(events: list[Event], event: Event) -> bool:
    """Whether the entry is an undo, and not the undo of an undo."""
    undone = next((other for other in events if other.number == event.undoes), None) if event.undoes else None
    return undone is not None and not _takes_a_change_back(events, undone)


def _undo(contest: Contest, number: int) -> tuple[Event, int]:
    with contest.store.writing():
        events = contest.store.log.events()
        event = next((event for event in events if event.number == number), None)
        if event is None:
            raise UserError(f"The log has no entry {number}. `contest log` lists them.")
        before = State(contest)
        try:
            check_undoable(contest, before, events, event)
            reverse = [Change(change.key, change.new, change.old) for change in reversed(event.changes)]
            entry = contest.record("undo", reverse, event.round_name, entrant=event.entrant, undoes=number)
            check_played_teams_unchanged(contest.store, before, State(contest))
        except StoreError:
            raise
        except UserError as error:
            raise UserError(f"Entry {number} ({event.action}) cannot be undone. {error}") from None
        for change in reverse:
            _apply_outside_the_log(contest, entry, change)
    write_planned_dates(contest)
    return event, entry


def _apply_outside_the_log(contest: Contest, entry: int, change: Change) -> None:
    """Three kinds of value are also kept outside the log."""
    kind, _, subject = change.key
    if kind == Kind.DETAILS:
        contest.store.people.update(subject, Details(*change.new))
    elif kind == Kind.ALIAS:
        contest.store.people.set_alias(subject, change.new)
    elif kind == Kind.DATES:
        plan_writing_dates(contest, entry)
