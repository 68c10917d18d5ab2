"""What the log holds: events, and the values that each changed."""

from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    """What a change is about. The value None always means that the thing is not set."""

    TICKET = "ticket"  # the hash of a person's secret; a person without one, or its stand-in, is not enrolled
    DROPPED = "dropped"  # True
    DETAILS = "details"  # a person's id, name, email and identity
    TEAM = "team"  # the entrant that a person plays as, in one round or, with no round, in all others
    OWN_TEAMS = "own teams"  # True for a round that has its own list of teams
    EXTENSION = "extension"  # a person's extra seconds and fixed deadline
    ADJUSTMENT = "adjustment"  # {"score": S}, where S is None for someone excused
    KEPT_SCORE = "score before a restore"  # a person's {"score": S, "at": when}, where S is None for a blank
    ALIAS = "alias"  # an entrant's
    VOID = "void"  # of a run: the numbers of the people who shared it
    DATES = "dates"  # when a round opens and closes, as `open` wrote them to the settings
    FROZEN = "frozen"  # since when
    REVEALED = "revealed"  # since when
    SEAL = "seal"  # the number of a round's seal
    RESTART = "restart"  # the number of the last run that a round's restart set aside
    HAND_IN = "submission"  # the number of an entrant's, in a judged round
    REFUSED = "submission refused after the reveal"  # True, for a person
    DRAW = "secret test"  # the number of a judged round's secret worlds and inputs
    COLLECTION = "download"  # when a judged round's latest was made, and the submissions that have no owner
    OWNER = "assigned submissions"  # digests of the submitters whom the instructor has said to be this person
    IGNORED = "ignored submissions"  # digests of the submitters who are nobody in the class


ABOUT_A_PERSON = (
    Kind.TICKET,
    Kind.DROPPED,
    Kind.DETAILS,
    Kind.TEAM,
    Kind.EXTENSION,
    Kind.ADJUSTMENT,
    Kind.KEPT_SCORE,
    Kind.OWNER,
    Kind.REFUSED,
)


class Key(NamedTuple):
    """Names one value. `subject` is the number of a person, an entrant or a run, as `kind` requires."""

    kind: Kind
    round_name: str = ""
    subject: int = 0


class Change(NamedTuple):
    """One value, before and after an event."""

    key: Key
    old: Any
    new: Any
    reason: str = ""


class Event(NamedTuple):
    """An entry of the log."""

    at: float
    author: str
    action: str
    round_name: str = ""
    entrant: int | None = None
    """Whom it concerns, where that is a whole entrant."""
    reason: str = ""
    undoes: int | None = None
    changes: tuple[Change, ...] = ()
    number: int = 0
