"""Noticing a download of another assignment."""

from env_server.contest.folder.contest import Contest
from env_server.contest.judging.claims import Claims, Decisions
from env_server.contest.state.state import State
from env_server.submissions import Download, Submission


def participant_number(submission: Submission) -> str | None:
    return next((value for each in submission.submitters for kind, value in each if kind == "moodle_participant"), None)


def is_of_another_assignment(contest: Contest, round_name: str, download: Download, decisions: Decisions) -> bool:
    """Moodle numbers the class anew for each assignment, so most people would have another number than before."""
    if not any(map(participant_number, download.submissions)):
        return False
    state = State(contest)
    in_force = state.round(round_name).require_judged().hand_ins
    stored = contest.store.judging.hand_ins(round_name)
    has_changed = []
    for entrant, claim in Claims(state, round_name, download, decisions).by_entrant.items():
        before = stored[in_force[entrant]].participant if entrant in in_force else None
        now = participant_number(claim.submission)
        is_one_person = state.enrolled.entrants[entrant].team is None  # a team's members take turns
        if before and now and is_one_person:
            has_changed.append(before != now)
    return sum(has_changed) > len(has_changed) / 2
