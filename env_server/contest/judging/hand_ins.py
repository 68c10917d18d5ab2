"""Decides which of a download's submissions replace what is stored. Nothing is taken away or rolled back unasked."""

from env_server.contest.admin.undoable import undone_by
from env_server.contest.judging.assignment import participant_number
from env_server.contest.judging.claims import Claim, Claims, submitter_digest
from env_server.contest.judging.disclosure import shown_programs
from env_server.contest.judging.findings import Finding, Trouble
from env_server.contest.results.submitted import handed_in_at, sections_of
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from env_server.contest.store.judging import HandIn
from env_server.contest.store.log import Change, Key, Kind
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.store import Store
from mdp_core.errors import UserError

ZIP_TIME_STEP = 2  # seconds
REPLACED_BEFORE = "this code was handed in before, and then replaced"


class HandIns:
    """A round's submissions, in the caller's transaction. Logging `changes` puts the new ones in force."""

    def __init__(self, store: Store, state: State, round_: Round) -> None:
        self._store = store
        self._state = state
        self._round = round_
        self._judged = round_.require_judged()
        self._members = state.enrolled.members(round_.name, with_dropped=True)
        stored = store.judging.hand_ins(round_.name)
        self._current = {entrant: stored[number] for entrant, number in self._judged.hand_ins.items()}
        self._replaced = {(stored[number].entrant, stored[number].program) for number in self._removed_by("judge")}
        self._voided = {stored[number].entrant: stored[number] for number in self._removed_by("void")}
        self._last_attempt = max((hand_in.attempt for hand_in in stored.values()), default=0)
        self._sections_seen = sections_of([person for each in self._current for person in self._members.get(each, [])])
        self._changes: dict[int, Change] = {}
        self.findings: list[Finding] = []

    @property
    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def take(self, claims: Claims) -> None:
        for entrant, current in list(self._current.items()):
            if self._was_wrongly_owned(current, claims):
                self._find(Trouble.TAKEN_BACK, entrant, current.source)
                self._put(entrant, None)
            elif entrant not in claims.claimed:
                self._find(Trouble.ABSENT, entrant, current.source)
        for entrant, claim in claims.by_entrant.items():
            self._consider(entrant, claim)

    def judge_again(self, people: list[StoredPerson]) -> None:
        entrant = self._state.enrolled.entrant_of(people[0], self._round.name).number
        current = self._current.get(entrant)
        if current is None or current.program is None:
            raise UserError(f"{people[0].label} has no program in {self._round.name!r} to judge again.")
        self._add(current._replace(attempt=self._last_attempt + 1))

    def _consider(self, entrant: int, claim: Claim) -> None:
        offered = self._as_hand_in(entrant, claim)
        current = self._current.get(entrant)
        is_new = current is None or _differs(offered, current)
        if is_new and (trouble := self._objection(offered, current, claim.is_demanded)):
            is_repeated = trouble == Trouble.OLDER and current and self._was_replaced(offered, current)
            self._find(trouble, entrant, offered.source, REPLACED_BEFORE if is_repeated else offered.problem or "")
            return
        if program := claim.submission.program:
            self._store.judging.add_program(program.digest, program.files)  # which also mends a damaged copy
        if current and current.program == offered.program:
            offered = offered._replace(attempt=current.attempt, replaces=current.replaces, absent_at=current.absent_at)
        elif current and current.program:
            is_surely_newer = claim.is_demanded or self._came_later(offered, current) is True
            offered = offered._replace(replaces=current.number, is_surely_newer=is_surely_newer)
        if is_new:
            self._add(offered)

    def _objection(self, offered: HandIn, current: HandIn | None, is_demanded: bool) -> Trouble | None:
        if self._round.secret_until < self._state.now:
            return Trouble.AFTER_REVEAL
        if is_demanded:
            return None
        if current is None:
            voided = self._voided.get(offered.entrant)
            was_set_aside = voided and (offered.program == voided.program or self._is_older(offered, voided))
            return Trouble.VOIDED if was_set_aside else None
        if current.program and not offered.program:
            return Trouble.UNUSABLE
        if offered.program and not current.program and self._came_later(offered, current) is None:
            return None  # code of unknown age is better than an unreadable submission
        return Trouble.OLDER if self._is_older(offered, current) else None

    def _came_later(self, offered: HandIn, current: HandIn) -> bool | None:
        """By the course system's times or numbers. None if they do not tell."""
        times = (handed_in_at(self._judged, offered), handed_in_at(self._judged, current))
        for new, old in (times, (offered.upload, current.upload)):
            if new is not None and old is not None and new != old:
                return new > old
        return None

    def _is_older(self, offered: HandIn, current: HandIn) -> bool:
        """Where the course system does not tell, it is older if its files are, or if it has been replaced before.

        Code that comes back from the same submitter in newer files is a student's return to an earlier version.
        """
        came_later = self._came_later(offered, current)
        if came_later is not None:
            return not came_later
        gap = offered.modified - current.modified if offered.modified and current.modified else 0.0
        if gap < -ZIP_TIME_STEP:
            return True
        if gap > ZIP_TIME_STEP and offered.submitter == current.submitter:
            return False
        return self._was_replaced(offered, current)

    def _was_replaced(self, offered: HandIn, current: HandIn) -> bool:
        return offered.program not in (None, current.program) and (offered.entrant, offered.program) in self._replaced

    def _was_wrongly_owned(self, current: HandIn, claims: Claims) -> bool:
        """Whether the instructor has just given its submitter's work to someone else, or to nobody."""
        still_claimed = {submitter_digest(claim.submission) for claim in claims.claimed.get(current.entrant, ())}
        return current.submitter in claims.decided - still_claimed

    def _last_seen_without(self, entrant: int) -> float | None:
        """When the latest download was made, unless it may have left the entrant's section or submission out."""
        collection = self._judged.collection
        is_in_seen_section = sections_of(self._members[entrant]) <= self._sections_seen
        return collection.at if is_in_seen_section and not collection.unmatched else None

    def _as_hand_in(self, entrant: int, claim: Claim) -> HandIn:
        submission = claim.submission
        program = submission.program.digest if submission.program else None
        members = self._members[entrant]
        return HandIn(
            entrant=entrant,
            members=[member.number for member in members],
            round_name=self._round.name,
            source=submission.source,
            submitter=submitter_digest(submission),
            program=program,
            problem=submission.problem,
            notes=list(submission.program.notes) if submission.program else [],
            submitted_at=submission.submitted_at.isoformat() if submission.submitted_at else None,
            marked_late=submission.late,
            upload=submission.upload,
            attempt=0,
            taken_at=self._state.now,
            modified=submission.modified,
            participant=participant_number(submission),
            absent_at=None if claim.is_assigned else self._last_seen_without(entrant),
            had_full_feedback=any(
                shown_programs(self._store, self._round.name, member) - {program} for member in members
            ),
        )

    def _add(self, hand_in: HandIn) -> None:
        self._put(hand_in.entrant, hand_in._replace(number=self._store.judging.add_hand_in(hand_in)))

    def _put(self, entrant: int, hand_in: HandIn | None) -> None:
        self._changes[entrant] = self._state.change(self._key(entrant), hand_in.number if hand_in else None)
        self._current.pop(entrant, None)
        if hand_in:
            self._current[entrant] = hand_in

    def _key(self, entrant: int) -> Key:
        return Key(Kind.HAND_IN, self._round.name, entrant)

    def _find(self, trouble: Trouble, entrant: int, source: str, detail: str = "") -> None:
        self.findings.append(Finding(trouble, source, self._members.get(entrant, []), detail))

    def _removed_by(self, action: str) -> list[int]:
        """The numbers of the submissions that such entries of the log have put out of force."""
        events = self._store.log.events()
        undone = undone_by(events)
        entries = [event for event in events if event.action == action and event.number not in undone]
        changes = [change for event in entries if event.round_name == self._round.name for change in event.changes]
        return [change.old for change in changes if change.key.kind == Kind.HAND_IN and change.old]


def _differs(offered: HandIn, current: HandIn) -> bool:
    """The same code counts as new only if the download says something else about when it came."""
    if (offered.program, offered.problem) != (current.program, current.problem):
        return True
    when = (offered.submitted_at, offered.marked_late, offered.upload)
    return when not in ((None, None, None), (current.submitted_at, current.marked_late, current.upload))
