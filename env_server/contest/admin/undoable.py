"""Whether an entry of the log can still be taken back, and if not, why."""

import math

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE, read_settings
from env_server.contest.state.enrolled import Enrolled
from env_server.contest.state.state import State
from env_server.contest.store.log import Change, Event, Key, Kind
from mdp_core.errors import UserError

NOT_UNDOABLE = {
    "reveal": "A reveal is final.",
    "erase": "An erasure is final.",
    "begin": "It records the round's first run. `contest restart` sets all of a round's runs aside.",
    "migrate": "It records the store's change of format.",
    "repair": "It records that damaged rows were deleted or taken as they read.",
    "restore": "To go back, restore the copy that it names.",
}
CHANGES_PLAY = (Kind.DATES, Kind.EXTENSION, Kind.FROZEN, Kind.SEAL, Kind.RESTART, Kind.VOID)


def undone_by(events: list[Event]) -> dict[int, int]:
    """For each entry that has been taken back and not done again, the entry that took it back."""
    undone: dict[int, int] = {}
    for event in reversed(events):
        if event.undoes is not None and event.number not in undone:
            undone.setdefault(event.undoes, event.number)
    return undone


def check_undoable(contest: Contest, state: State, events: list[Event], event: Event) -> None:
    undone = undone_by(events)
    if event.action in NOT_UNDOABLE:
        raise UserError(NOT_UNDOABLE[event.action])
    if event.number in undone:
        raise UserError(f"Entry {undone[event.number]} has undone it already.")
    if not event.changes:
        raise UserError("The log has no change of it that could be taken back.")
    _check_not_changed_since(contest, state, events, event)
    for change in event.changes:
        _check_still_allowed(state, event, change)
        if change.key.kind == Kind.RESTART:
            _check_restart_can_change(contest, state, events, event, change)
    _check_submissions_can_return(contest, state, event)


def _check_not_changed_since(contest: Contest, state: State, events: list[Event], event: Event) -> None:
    """A later entry counts even if it set the same value, since this undo would take that entry back as well."""
    final_values = {change.key: change.new for change in event.changes}
    undone = undone_by(events)
    for later in reversed(events):
        cancels_another = later.undoes is not None and later.undoes > event.number
        is_in_force = later.number > event.number and later.number not in undone and not cancels_another
        if is_in_force and any(change.key in final_values for change in later.changes):
            advice = "" if later.action in NOT_UNDOABLE else " Undo that first."
            raise UserError(f"Entry {later.number} ({later.action}) has changed the same thing since.{advice}")
    for key, value in final_values.items():
        if _present_value(contest, state, key) != value:
            if key.kind == Kind.DATES:
                raise UserError(f"The round's times have been edited in {FILE} since. Change them there.")
            raise UserError("The same thing has been changed since.")


def _present_value(contest: Contest, state: State, key: Key) -> object:
    if key.kind != Kind.DATES:
        return state.values.get(key)
    written = read_settings(contest.folder).rounds.get(key.round_name)
    return list(written.dates) if written else None


def _check_submissions_can_return(contest: Contest, state: State, event: Event) -> None:
    returning = [change.old for change in event.changes if change.key.kind == Kind.HAND_IN and change.old]
    if not returning:
        return
    hand_ins = contest.store.judging.hand_ins(event.round_name)
    members = state.enrolled.members(event.round_name, with_dropped=True)
    for number in returning:
        hand_in = hand_ins[number]
        present = {member.number for member in members.get(hand_in.entrant, [])}
        if present != state.enrolled.known.keys() & set(hand_in.members):
            raise UserError("A submission's team has changed since, so its score would go to other people.")


def _check_still_allowed(state: State, event: Event, change: Change) -> None:
    kind, round_name, _ = change.key
    round_ = state.rounds.get(round_name)
    if kind == Kind.VOID and change.old is None:
        _check_run_can_return(state, event, change)
    elif round_ and round_.is_revealed and kind in CHANGES_PLAY:
        raise UserError(f"The round {round_name!r} has been revealed since.")
    elif round_ and round_.secret_until < math.inf and kind == Kind.VOID:
        raise UserError(f"The world of {round_name!r} is no longer secret, so the run could not be played again.")


def _check_run_can_return(state: State, event: Event, change: Change) -> None:
    _, round_name, run_number = change.key
    if run_number <= state.values.get(Key(Kind.RESTART, round_name), 0):
        raise UserError(f"The round {round_name!r} has been restarted since.")
    if state.round(round_name).rules.practice:
        return
    members = state.enrolled.members(round_name, with_dropped=True).get(event.entrant or 0, [])
    if {member.number for member in members} != state.enrolled.known.keys() & set(change.new):
        raise UserError("The run's team has changed since, so its score would go to other people.")


def _check_restart_can_change(
    contest: Contest, state: State, events: list[Event], event: Event, change: Change
) -> None:
    round_name = change.key.round_name
    runs = [run for run in contest.store.runs.with_worlds() if run.round_name == round_name]
    seal = next(other.old for other in event.changes if other.key.kind == Kind.SEAL)
    if seal is None:  # the undo would restart the round again
        if any(run.number > change.old for run in runs):
            raise UserError("Runs have been opened since. Use `contest restart`, which sets those aside too.")
        return
    if contest.store.seals.by_number()[seal].rules["practice"]:
        return
    then = _enrolled_after(contest, events, event.number).members(round_name, with_dropped=True)
    now = state.enrolled.members(round_name, with_dropped=True)
    for run in runs:
        would_return = run.number > (change.old or 0) and Key(Kind.VOID, round_name, run.number) not in state.values
        if would_return and then.get(run.entrant) != now.get(run.entrant):
            raise UserError("Teams have changed since, so the runs' scores would go to other people.")


def _enrolled_after(contest: Contest, events: list[Event], number: int) -> Enrolled:
    latest = {change.key: change.new for event in events if event.number <= number for change in event.changes}
    values = {key: value for key, value in latest.items() if value is not None}
    return Enrolled(contest.store.people.everyone(), contest.store.people.entrants(), values)
