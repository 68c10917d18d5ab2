"""The first half of `contest judge`: one entry of the log takes the submissions in and seals the rules.

No program runs here. A submission has no grade until its judgement is stored, so stopping between the two halves
loses nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.judging.claims import Claims, Decisions, submitter_digest
from env_server.contest.judging.findings import NEEDS_AN_OWNER, Finding, Trouble
from env_server.contest.judging.hand_ins import HandIns
from env_server.contest.judging.secret_test import round_to_seal, seal_test
from env_server.contest.people.lookup import Lookup
from env_server.contest.state.judged import Collection
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.log import Change, Key, Kind
from env_server.submissions import Download, Submission
from mdp_core.errors import UserError


class Order(NamedTuple):
    """What the instructor has asked for."""

    download: Download | None = None
    decisions: Decisions = Decisions()
    again: Sequence[str] = ()
    """Whose stored code is to run again, although nothing has changed."""
    new_rules: bool = False
    downloaded_at: float = math.inf
    """The time of the download's zip file. A folder has none."""
    is_up_to_date: bool = False
    """The instructor's word that the download has all that has been handed in so far."""


class Intake(NamedTuple):
    """What was done."""

    entry: int | None
    """In the log. None if nothing changed."""
    findings: list[Finding]
    has_new_rules: bool
    is_outdated: bool
    """Whether the download may lack work that was handed in before a deadline which has passed."""


def take_in(contest: Contest, round_name: str, order: Order) -> Intake:
    with contest.store.writing():
        state = State(contest)
        round_ = state.round(round_name)
        _check_ready(state, round_, order)
        hand_ins = HandIns(contest.store, state, round_)
        changes = []
        findings = []
        if order.download:
            claims = Claims(state, round_name, order.download, order.decisions)
            hand_ins.take(claims)
            changes = claims.changes()
            findings = claims.findings + hand_ins.findings
        for who in order.again:
            hand_ins.judge_again(Lookup(state, round_name).person_or_team(who))
        changes += hand_ins.changes + _refusals(state, round_name, findings)
        unsealed = round_to_seal(contest, round_, order.new_rules)
        if unsealed and (hand_ins.changes or round_.seal or round_.require_judged().hand_ins):
            changes += seal_test(contest, state, unsealed)
        is_outdated = False
        if order.download and not round_.is_revealed:
            made_at = _made_at(state, round_, order, findings)
            is_outdated = _has_a_deadline_between(round_, made_at, state.now)
            collection = Collection(made_at, _unmatched(round_, order.download, findings))
            changes += _collection_changes(state, round_, collection, bool(changes))
        has_new_rules = bool(unsealed and round_.seal)
        reason = _summary(len(hand_ins.changes), has_new_rules)
        entry = contest.record("judge", changes, round_name, reason=reason) if changes else None
    return Intake(entry, findings, has_new_rules, is_outdated)


def _check_ready(state: State, round_: Round, order: Order) -> None:
    state.check_not_renamed(round_)
    if not state.enrolled.active:
        raise UserError("Nobody is enrolled. Import a class list with `contest roster`.")
    if order.download is None and any(order.decisions):
        raise UserError("--assign and --ignore name submissions in a download. Give the download too.")
    if order.download is None and not (round_.seal or round_.require_judged().hand_ins):
        raise UserError(f"Nothing has been handed in for {round_.name!r} yet. Give the download, as SUBMISSIONS.")


def _refusals(state: State, round_name: str, findings: list[Finding]) -> list[Change]:
    """Lets `grades` name those whose submission came after the reveal."""
    people = [person for finding in findings if finding.trouble == Trouble.AFTER_REVEAL for person in finding.people]
    keys = [Key(Kind.REFUSED, round_name, person.number) for person in people]
    return [state.change(key, True) for key in keys if key not in state.values]


def _made_at(state: State, round_: Round, order: Order, findings: list[Finding]) -> float:
    """Until when all submissions have been seen. A download that holds superseded work adds nothing to that."""
    if order.is_up_to_date:
        return state.now
    earlier = round_.require_judged().collection.at
    if any(finding.trouble == Trouble.OLDER for finding in findings):
        return earlier
    return max(earlier, min(order.downloaded_at, state.now))


def _has_a_deadline_between(round_: Round, start: float, end: float) -> bool:
    return any(start < round_.deadline(entrant) <= end for entrant in (None, *round_.extensions))


def _unmatched(round_: Round, download: Download, findings: list[Finding]) -> list[list[str]]:
    """A download that is old, or holds only some of the class, leaves the unmatched of others as they are."""
    digests = {submission.source: _digests(submission) for submission in download.submissions}
    unmatched = [digests[source] for source in {each.source for each in findings if each.trouble in NEEDS_AN_OWNER}]
    if any(finding.trouble in (Trouble.ABSENT, Trouble.OLDER) for finding in findings):
        seen = {digest for both in digests.values() for digest in both}
        unmatched += [list(both) for both in round_.require_judged().collection.unmatched if seen.isdisjoint(both)]
    return sorted(unmatched)


def _digests(submission: Submission) -> list[str]:
    return [submitter_digest(submission), *([submission.program.digest] if submission.program else [])]


def _collection_changes(state: State, round_: Round, collection: Collection, has_news: bool) -> list[Change]:
    """Reading the same download again is logged only if that can turn a blank grade into a zero, or back."""
    earlier = round_.require_judged().collection
    has_closed = _has_a_deadline_between(round_, earlier.at, collection.at)
    if not (has_news or has_closed or collection.unmatched != list(earlier.unmatched)):
        return []
    return [state.change(Key(Kind.COLLECTION, round_.name), collection)]


def _summary(submissions: int, has_new_rules: bool) -> str:
    return f"{submissions} submission(s)" + (", new rules" if has_new_rules else "")
