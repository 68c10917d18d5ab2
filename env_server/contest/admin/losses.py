"""What a restore sets aside: play, submissions, logged changes and edits of the settings."""

import math
from pathlib import Path

from env_server.contest.admin.history import dates_text, described_log
from env_server.contest.folder.contest import Contest
from env_server.contest.folder.settings import FILE, ContestSettings, RoundSettings
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Kind
from mdp_core.formats.settings import Settings
from mdp_core.support.shell import command_line

NOT_LOST = ("begin", "erase", "reveal", "migrate")
MOST_ENTRIES = 30


def scored_runs_since(present: Contest, restored: Contest) -> list[str]:
    """For each run that has been played further than in the backup, whose it is and in which round."""
    state = State(present)
    members = {round_.name: state.enrolled.members(round_.name, with_dropped=True) for round_ in state.scored_rounds}
    earlier = {run.id: restored.store.steps.count(run) for run in restored.store.runs.with_worlds()}
    runs = []
    for run in present.store.runs.with_worlds():
        if run.round_name in members and present.store.steps.count(run) > earlier.get(run.id, -1):
            players = " and ".join(member.label for member in members[run.round_name].get(run.entrant, []))
            whose = players or state.enrolled.entrants[run.entrant].alias
            runs.append(f"{whose} in {run.round_name}{_consequence(state.round(run.round_name))}")
    return runs


def _consequence(round_: Round) -> str:
    if round_.secret_until < math.inf:
        return " (revealed, so the score is kept, but not the run)"
    return " (whose next run would meet the same fixed world)" if round_.has_fixed_world else ""


def is_ahead(one: Contest, other: Contest) -> bool:
    """Whether `one` is a later state of `other`."""
    entries = _entries(one)
    others = _entries(other)
    return entries > others or (entries == others and bool(scored_runs_since(one, other)))


def _entries(contest: Contest) -> set[tuple[float, str]]:
    """Without a migration, which each copy has at a time of its own."""
    return {(event.at, event.action) for event in contest.store.log.events() if event.action != "migrate"}


def submissions_since(present: Contest, restored: Contest) -> int:
    earlier = State(restored).values
    in_force = State(present).values.items()
    return sum(key.kind == Kind.HAND_IN and earlier.get(key) != number for key, number in in_force)


def lost_entries(present: Contest, restored: Contest, kept_in: Path) -> list[str]:
    known = _entries(restored)
    numbers = {event.number for event in present.store.log.events() if (event.at, event.action) not in known}
    lost = [event for event in described_log(present) if event.number in numbers and event.action not in NOT_LOST]
    if not lost:
        return []
    whole_log = command_line("env-server", "contest", "log", kept_in)
    lines = [f"These changes since the backup are no longer in force. `{whole_log}` still has them."]
    for event in lost[:MOST_ENTRIES]:
        lines.append(f"{event.number:>3}  {event.headline}")
        lines += [f"       {line}" for line in event.details(kept_in)]
    if len(lost) > MOST_ENTRIES:
        lines.append(f"     and {len(lost) - MOST_ENTRIES} more")
    if any(event.action in ("roster", "reissue") for event in lost):
        lines.append("Tickets issued since the backup no longer work, and the ones that they replaced do.")
    return lines


def lost_edits(present: ContestSettings, restored: ContestSettings, kept_in: Path) -> list[str]:
    lines = [f"`{key}` has the backup's value." for key in _differing(present, restored, apart_from=("rounds",))]
    for name in present.rounds | restored.rounds:
        lines += _round_edits(name, present.rounds.get(name), restored.rounds.get(name))
    if not lines:
        return []
    return [f"{FILE} is the backup's too. Your later edits are in {kept_in / FILE}.", *(f"  {line}" for line in lines)]


def _round_edits(name: str, present: RoundSettings | None, restored: RoundSettings | None) -> list[str]:
    if present is None or restored is None:
        return [f"The round {name} is {'gone' if present else 'back'}."]
    keys = _differing(present, restored, apart_from=("opens", "closes"))
    lines = [f"`{key}` of {name} has the backup's value." for key in keys]
    if present.dates != restored.dates:
        lines.append(f"The times of {name} are now {dates_text(restored.dates)}, and were {dates_text(present.dates)}.")
    return lines


def _differing(present: Settings, restored: Settings, apart_from: tuple[str, ...]) -> list[str]:
    return [key for key, value in present if key not in apart_from and value != getattr(restored, key)]
