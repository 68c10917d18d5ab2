"""The log in words: who did what to whom, with the old value and the new."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from env_server.contest.admin.undoable import undone_by
from env_server.contest.clock import when
from env_server.contest.folder.contest import Contest, is_ticket
from env_server.contest.folder.settings import Dates
from env_server.contest.state.rounds import Extension
from env_server.contest.state.state import State
from env_server.contest.store.log import ABOUT_A_PERSON, Change, Event, Kind
from env_server.contest.store.people import StoredPerson
from mdp_core.support.shell import command_line

LABELS = {Kind.TICKET: "enrolment", Kind.SEAL: "rules", Kind.DRAW: "secret worlds and inputs"}
UNSET = {Kind.ADJUSTMENT: "as played", Kind.TEAM: "alone", Kind.SEAL: "not sealed", Kind.DRAW: "not drawn"}
YES_OR_NO = (Kind.DROPPED, Kind.OWN_TEAMS, Kind.VOID, Kind.FROZEN, Kind.REVEALED, Kind.RESTART, Kind.REFUSED)
MOST_CHANGES = 3  # shown for one entry, unless it is asked for by its number

MembersByRound = Callable[[str], dict[int, list[StoredPerson]]]


class DescribedChange(NamedTuple):
    """One change of an entry, as text."""

    who: str
    what: str
    old: str
    new: str
    reason: str


class DescribedEvent(NamedTuple):
    """One entry of the log, as text."""

    number: int
    time: str
    author: str
    action: str
    round: str
    who: list[str]
    reason: str
    changes: list[DescribedChange]
    undoes: int | None
    undone_by: int | None

    @property
    def headline(self) -> str:
        words = [self.action]
        if self.undoes:
            words.append(f"entry {self.undoes}")
        if self.round:
            words.append(f"in {self.round}")
        if self.who:
            words.append(f"for {', '.join(self.who)}" if len(self.who) <= 6 else f"for {len(self.who)} people")
        if self.reason:
            words.append(f"({self.reason})")
        if self.undone_by:
            words.append(f"[undone by entry {self.undone_by}]")
        return _printable(" ".join(words))

    def details(self, folder: Path, everything: bool = False) -> list[str]:
        """A line for each change."""
        shown = self.changes if everything else self.changes[:MOST_CHANGES]
        lines = []
        for change in shown:
            whose = f" of {change.who}" if change.who and len(self.who) > 1 else ""
            reason = f" ({change.reason})" if change.reason else ""
            lines.append(_printable(f"{change.what}{whose}: {change.old} -> {change.new}{reason}"))
        if len(shown) < len(self.changes):
            command = command_line("env-server", "contest", "log", folder, str(self.number))
            lines.append(f"and {len(self.changes) - len(shown)} more, which this lists: {command}")
        return lines


def described_log(contest: Contest) -> list[DescribedEvent]:
    with contest.store.reading():
        state = State(contest)
        events = contest.store.log.events()
    undone = undone_by(events)
    members = cache(partial(state.enrolled.members, with_dropped=True))
    return [_describe(state, event, undone.get(event.number), members) for event in events]


def extension_text(extension: Extension) -> str:
    parts = [f"{extension.seconds / 60:g} more minutes"] if extension.seconds else []
    if extension.until:
        parts.append(f"until {when(extension.until)}")
    return ", and at least ".join(parts)


def dates_text(dates: Dates) -> str:
    return " to ".join("unset" if moment is None else when(moment) for moment in dates)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _describe(state: State, event: Event, undone_by: int | None, members: MembersByRound) -> DescribedEvent:
    changes = [_describe_change(state, change, members) for change in event.changes]
    who = [change.who for change in changes if change.who]
    if event.entrant:
        who = who or [member.label for member in members(event.round_name).get(event.entrant, [])]
    return DescribedEvent(
        number=event.number,
        time=when(event.at),
        author=event.author,
        action=event.action,
        round=event.round_name,
        who=list(dict.fromkeys(who)),
        reason=event.reason,
        changes=changes,
        undoes=event.undoes,
        undone_by=undone_by,
    )


def _describe_change(state: State, change: Change, members: MembersByRound) -> DescribedChange:
    kind = change.key.kind
    who = state.enrolled.known[change.key.subject].label if kind in ABOUT_A_PERSON else ""
    if kind == Kind.HAND_IN:
        who = ", ".join(member.label for member in members(change.key.round_name).get(change.key.subject, []))
    return DescribedChange(
        who, LABELS.get(kind, kind.value), _text(state, kind, change.old), _text(state, kind, change.new), change.reason
    )


def _text(state: State, kind: Kind, value: Any) -> str:
    if value is None:
        return UNSET.get(kind, "no" if kind in YES_OR_NO else "none")
    match kind:
        case Kind.TICKET:
            return f"ticket {value[:6]}" if is_ticket(value) else "enrolled"
        case Kind.DETAILS:
            return ", ".join(filter(None, value[:3]))
        case Kind.TEAM:
            return str(state.enrolled.entrants[value].team)
        case Kind.EXTENSION:
            return extension_text(Extension(*value))
        case Kind.ADJUSTMENT:
            return "excused" if value["score"] is None else f"{value['score']:g}"
        case Kind.KEPT_SCORE:
            return "blank" if value["score"] is None else f"{value['score']:g}"
        case Kind.ALIAS:
            return str(value)
        case Kind.HAND_IN:
            return f"no. {value}"
        case Kind.SEAL:
            return f"sealed (version {value})"
        case Kind.DRAW:
            return f"drawn (version {value})"
        case Kind.COLLECTION:
            return f"from {when(value[0]) if value[0] else 'an unknown time'}, with {len(value[1])} unmatched"
        case Kind.OWNER | Kind.IGNORED:
            return str(len(value))
        case Kind.DATES:
            return dates_text(Dates(*value))
    return "yes"
