"""Where an entrant stands in a judged round: what they handed in, and the points that its judgement earns."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from env_server.contest.state.judged import Judged
from env_server.contest.state.rounds import Round
from env_server.contest.store.judging import HandIn, JudgementKey, Outcome
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.store import Store
from env_server.homework.settings import JudgingRules

JudgedStatus = Literal["judged", "not judged", "unreadable", "missing"]
WhyBlank = Literal["no deadline", "not read", "unmatched", "section"]


class Submitted(NamedTuple):
    """One entrant in a judged round."""

    status: JudgedStatus
    hand_in: HandIn | None = None
    key: JudgementKey | None = None
    outcome: Outcome | None = None
    parts: dict[str, float] | None = None
    """The points by part. None while the grade is blank."""
    why_blank: WhyBlank | None = None
    """Why it is not yet certain that an entrant without a submission has handed nothing in."""
    was_set_aside: bool = False
    """Whether an entrant without a submission has had one."""
    better_earlier: float | None = None
    """The higher score of a submission that this one replaced without being surely the newer."""

    @property
    def score(self) -> float | None:
        return None if self.parts is None else round(sum(self.parts.values()), 2)


def read_submitted(
    store: Store, round_: Round, judged: Judged, members: dict[int, list[StoredPerson]]
) -> dict[int, Submitted]:
    """By entrant. `members` has the people behind each."""
    hand_ins = store.judging.hand_ins(round_.name)
    rules = round_.rules.homework
    sections_seen = {section for entrant in judged.hand_ins for section in sections_of(members.get(entrant, []))}
    have_had_one = {hand_in.entrant for hand_in in hand_ins.values()}
    found = {}
    for entrant, people in members.items():
        if entrant in judged.hand_ins:
            hand_in = hand_ins[judged.hand_ins[entrant]]
            earlier = [_handed_in(store, rules, judged.test, each) for each in _maybe_newer(hand_ins, hand_in)]
            found[entrant] = _compared(_handed_in(store, rules, judged.test, hand_in), earlier)
        else:
            reason = _why_blank(round_, judged, entrant, sections_of(people) - sections_seen)
            parts = None if reason else _no_points(rules)
            found[entrant] = Submitted("missing", parts=parts, why_blank=reason, was_set_aside=entrant in have_had_one)
    return found


def _maybe_newer(hand_ins: dict[int, HandIn], hand_in: HandIn) -> Iterator[HandIn]:
    while hand_in.replaces and not hand_in.is_surely_newer:
        hand_in = hand_ins[hand_in.replaces]
        yield hand_in


def _compared(submitted: Submitted, earlier: list[Submitted]) -> Submitted:
    best = max((each.score or 0.0 for each in earlier), default=0.0)
    is_lower = submitted.score is not None and submitted.score < best
    return submitted._replace(better_earlier=best) if is_lower else submitted


def sections_of(people: list[StoredPerson]) -> set[str]:
    return {person.identity["section"] for person in people if "section" in person.identity}


def _why_blank(round_: Round, judged: Judged, entrant: int, sections_unseen: set[str]) -> WhyBlank | None:
    if judged.collection.unmatched:
        return "unmatched"
    if round_.deadline(entrant) == math.inf:
        return "no deadline"
    if judged.collection.at < round_.deadline(entrant):
        return "not read"
    return "section" if sections_unseen else None


def handed_in_at(judged: Judged, hand_in: HandIn) -> float | None:
    if hand_in.submitted_at is None:
        return None
    moment = datetime.fromisoformat(hand_in.submitted_at)
    return moment.replace(tzinfo=moment.tzinfo or judged.zone).timestamp()


def is_late(round_: Round, judged: Judged, hand_in: HandIn) -> bool | None:
    """By the entrant's own deadline. None if the download does not tell."""
    deadline = round_.deadline(hand_in.entrant)
    at = handed_in_at(judged, hand_in)
    if deadline == math.inf:
        return hand_in.marked_late
    if at is not None:
        return at > deadline
    if hand_in.taken_at <= deadline:
        return False
    has_more_time = deadline > round_.deadline()  # of which the course system may know nothing
    return None if hand_in.marked_late and has_more_time else hand_in.marked_late


def is_probably_late(round_: Round, judged: Judged, hand_in: HandIn) -> bool:
    """Whether nothing tells its time, but a download that was made after the entrant's deadline lacked it."""
    is_unknown = is_late(round_, judged, hand_in) is None and hand_in.marked_late is None
    return is_unknown and (hand_in.absent_at or 0.0) >= round_.deadline(hand_in.entrant)


def _handed_in(store: Store, rules: JudgingRules, test: str, hand_in: HandIn) -> Submitted:
    if hand_in.program is None:
        return Submitted("unreadable", hand_in, parts=_no_points(rules))
    key = JudgementKey(test, hand_in.program, hand_in.attempt)
    outcome = store.judging.outcome(key)
    if outcome is None:
        return Submitted("not judged", hand_in, key)
    parts: dict[str, float] = {part: most if part in outcome.passed else 0.0 for part, most in rules.parts.items()}
    if outcome.contest:
        parts["contest"] = rules.contest_points(outcome.contest.score)
    return Submitted("judged", hand_in, key, outcome, parts)


def _no_points(rules: JudgingRules) -> dict[str, float]:
    return dict.fromkeys(rules.parts, 0.0)
