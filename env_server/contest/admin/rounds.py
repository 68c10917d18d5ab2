"""Changes to a whole round: opening, freezing, restarting and revealing it."""

import math
from dataclasses import replace

from env_server.contest import clock
from env_server.contest.admin.dates import plan_writing_dates, write_planned_dates
from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE, Dates, read_settings
from env_server.contest.runs.opening import try_round
from env_server.contest.runs.sealing import seal_round
from env_server.contest.runs.secrecy import known_signatures, mark_shown, rounds_sharing
from env_server.contest.runs.sources import source_of
from env_server.contest.state.judged import Collection, Judged
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Change, Key, Kind
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.runs import DamagedRunError
from env_server.contest.store.store import Store
from mdp_core.errors import UserError


def unrevealed_round(state: State, round_name: str) -> Round:
    round_ = state.round(round_name)
    if round_.is_revealed:
        raise UserError(
            f"The worlds of {round_name!r} have been revealed, so nobody can play it again. "
            "`contest adjust` can still change a score."
        )
    return round_


def open_round(contest: Contest, round_name: str, minutes: float) -> tuple[int, Dates, float]:
    """Opens the round from now, for that long. Returns the log's entry, the old dates and the new deadline."""
    contest.check_secrets()
    state = State(contest)
    round_ = unrevealed_round(state, round_name)
    if not round_.in_settings:
        raise UserError(f"{FILE} no longer has the round {round_name!r}. Put it back first.")
    try_round(contest, state, round_)  # a fault in the settings must show here, and not to the class
    with contest.store.writing():
        unrevealed_round(State(contest), round_name)
        now = clock.now()
        closes = round(now + 60 * minutes, 6)  # the settings keep microseconds
        old = read_settings(contest.folder).rounds[round_name].dates
        change = Change(Key(Kind.DATES, round_name), old, Dates(math.floor(now - 0.001), closes))
        entry = contest.record("open", [change], round_name)
        plan_writing_dates(contest, entry)
    write_planned_dates(contest)
    return entry, old, closes


def freeze(contest: Contest, round_name: str, frozen: bool) -> int | None:
    """Returns the number of the log's entry, or None if the board was like that already."""
    with contest.store.writing():
        state = State(contest)
        round_ = state.round(round_name)
        if round_.is_frozen == frozen:
            return None
        if round_.is_revealed:
            raise UserError(f"{round_name!r} has been revealed, so it has no newer scores to hide.")
        change = state.change(Key(Kind.FROZEN, round_name), state.now if frozen else None)
        return contest.record("freeze" if frozen else "unfreeze", [change], round_name)


def restart(contest: Contest, round_name: str, reason: str) -> tuple[int, list[StoredPerson]]:
    """Sets all of a round's runs aside and lifts its seal. Returns the log's entry, and whose runs they were."""
    with contest.store.writing():
        state = State(contest)
        round_ = unrevealed_round(state, round_name)
        if not round_.seal:
            raise UserError(f"Nobody has begun {round_name!r}, so its rules can be changed as they are.")
        changes = [
            state.change(Key(Kind.SEAL, round_name), None),
            state.change(Key(Kind.RESTART, round_name), contest.store.runs.last_number()),
        ]
        if round_.judged:  # its submissions stay, to be judged in new worlds
            changes.append(state.change(Key(Kind.DRAW, round_name), None))
        return contest.record("restart", changes, round_name, reason=reason), players(contest, state, round_)


def would_meet_their_world_again(contest: Contest, state: State, round_: Round) -> bool:
    """Whether, after a restart, someone would be scored on a fixed world that they have played."""
    if round_.rules.practice or not (round_.seal and round_.in_settings):
        return False
    restarted = replace(round_, seal=None, rules=contest.settings.rules(round_.name))
    is_shared = not set(round_.seal.signatures).isdisjoint(known_signatures(contest, restarted))
    return is_shared and bool(players(contest, state, round_))


def players(contest: Contest, state: State, round_: Round) -> list[StoredPerson]:
    """Those who have a run or a submission that counts."""
    members = state.enrolled.members(round_.name, with_dropped=True)
    return [person for entrant in members if round_.has_entered(contest.store, entrant) for person in members[entrant]]


def check_revealable(contest: Contest, state: State, round_: Round) -> None:
    """Refuses while anyone could still play a scored run on the round's worlds."""
    if round_.rules.practice:
        raise UserError("Only scored rounds have debriefs.")
    state.check_not_renamed(round_)
    for other in (round_, *rounds_sharing(contest, state, round_)):
        closes = _last_deadline(contest.store, other)
        if other is round_ and round_.judged and closes == math.inf:  # the reveal is then its deadline
            continue
        if closes > state.now and not other.rules.practice:
            why = _why_open(contest.store, state, other, closes)
            raise UserError(f"The worlds of {round_.name!r} must stay secret: the round {other.name!r} {why}.")
    if round_.judged:
        _check_all_collected(round_, round_.judged, _last_deadline(contest.store, round_))


def _why_open(store: Store, state: State, round_: Round, closes: float) -> str:
    if closes == math.inf:
        return "has no closing time"
    if round_.deadline() > state.now:
        return f"is open to the class until {clock.when(round_.deadline())}"
    members = state.enrolled.members(round_.name)
    unfinished = _unfinished_with_extensions(store, round_)
    extended = [entrant for entrant in unfinished if round_.deadline(entrant) > state.now]
    labels = ", ".join(member.label for entrant in extended for member in members[entrant])
    return f"is open to {labels}, until {clock.when(closes)} at the latest. Wait, or undo their extensions"


def _check_all_collected(round_: Round, judged: Judged, closes: float) -> None:
    """No submission is taken after the reveal."""
    if not round_.seal:
        raise UserError(f"{round_.name!r} has not been judged yet. Run `contest judge` first.")
    if judged.collection.at < closes < math.inf:
        raise UserError(
            f"No download of {round_.name!r} that was made since its last deadline has been judged. "
            "Download the submissions again, and judge them first."
        )
    if judged.collection.unmatched:
        raise UserError(
            f"{len(judged.collection.unmatched)} submission(s) to {round_.name!r} have no owner, and none is taken "
            "after the reveal. Judge their download with --assign or --ignore first."
        )


def reveal(contest: Contest, round_name: str) -> None:
    """Closes a round for good, which lets its worlds be shown."""
    with contest.store.writing():
        state = State(contest)
        round_ = state.round(round_name)
        if round_.is_revealed:
            return
        check_revealable(contest, state, round_)
        changes = [state.change(Key(Kind.REVEALED, round_name), state.now)]
        if not round_.seal:
            changes.append(seal_round(contest, state, round_, source_of(contest, round_)))
        if round_.judged:
            changes.append(state.change(Key(Kind.COLLECTION, round_name), Collection(state.now)))
        mark_shown(contest, round_name, known_signatures(contest, round_), "reveal", state.now)
        contest.record("reveal", changes, round_name)


def _last_deadline(store: Store, round_: Round) -> float:
    """The class's, or the latest of an entrant who has an extension and has not finished."""
    return max(round_.deadline(entrant) for entrant in (None, *_unfinished_with_extensions(store, round_)))


def _unfinished_with_extensions(store: Store, round_: Round) -> list[int]:
    return [entrant for entrant in round_.extensions if not _has_finished(store, round_, entrant)]


def _has_finished(store: Store, round_: Round, entrant: int) -> bool:
    run = round_.current_run(store, entrant)
    try:
        return run is not None and store.steps.last(run).played == run.total_episodes
    except DamagedRunError:
        return False
