"""What `status`, `results`, `grades` and `judge` say about one person in a judged round."""

import math
from typing import TYPE_CHECKING, Any

from env_server.contest import clock

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.results.gradebook import Result
    from env_server.contest.results.submitted import Submitted
    from env_server.contest.state.rounds import Round

BLANK_BECAUSE = {
    "no deadline": "the round has no deadline (set `closes` to make these zeros)",
    "not read": "no download that was made since their deadline has been judged",
    "unmatched": "one of the unmatched submissions may be theirs (judge its download with --assign or --ignore)",
    "section": "nobody in their section has one (judge that section's download, or use `adjust`)",
}


def judged_columns(round_: "Round", result: "Result") -> dict[str, Any]:
    """Nothing in a live round. `late` is None where the download does not tell."""
    from env_server.contest.results.submitted import handed_in_at, is_late, is_probably_late

    submitted = result.standing.submitted
    if not (round_.judged and submitted):
        return {}
    hand_in = submitted.hand_in
    at = handed_in_at(round_.judged, hand_in) if hand_in else None
    return {
        "parts": submitted.parts,
        "contest_score": result.standing.score.score if result.standing.score else None,
        "source": hand_in.source if hand_in else None,
        "problem": hand_in.problem if hand_in else None,
        "handed_in": None if at is None else clock.when(at),
        "late": is_late(round_, round_.judged, hand_in) if hand_in else None,
        "probably_late": bool(hand_in and is_probably_late(round_, round_.judged, hand_in)),
        "after_feedback": bool(hand_in and hand_in.had_full_feedback),
    }


def lateness(row: dict[str, Any]) -> str:
    if row.get("late"):
        return "late"
    return "probably" if row.get("probably_late") else ""


def failed_parts(row: dict[str, Any]) -> str:
    """Of a row with `judged_columns`. A contest that earns nothing shows in its own column."""
    if row["status"] != "judged":
        return ""
    passable = {part: points for part, points in row["parts"].items() if part != "contest"}
    failed = [part for part, points in passable.items() if not points]
    return "all" if failed and len(failed) == len(passable) else ", ".join(failed)


def explain_judged(result: "Result") -> str:
    """Why a grade is blank or zero, or "" if it is neither."""
    status = result.standing.status
    if status == "missing":
        return explain_missing(result)
    if status == "not judged":
        return "Blank, because their code has not been judged yet (run `contest judge` again)"
    if status == "unreadable":
        return "Zero, because the submission could not be read"
    return "Zero, as judged" if result.score == 0 else ""


def remarks_on_submission(round_: "Round", result: "Result") -> list[str]:
    """What else about a grade needs a look."""
    columns = judged_columns(round_, result)
    submitted = result.standing.submitted
    applies = {
        "Late, with no penalty taken": columns["late"],
        "Probably late, since a download from after their deadline lacked it": columns["probably_late"],
        "Handed in after a feedback page that showed graded inputs": columns["after_feedback"],
        "Lower than a submission that it replaced, which may be the newer one": submitted and submitted.better_earlier,
        "A submission came after the reveal and was not judged (`adjust` can set a score)": result.was_refused,
    }
    return [remark for remark in applies if applies[remark]]


def explain_missing(result: "Result") -> str:
    submitted = result.standing.submitted
    reason = submitted.why_blank if submitted else None
    if reason is None:
        return (
            "Zero, since their submission was set aside"
            if submitted and submitted.was_set_aside
            else "Zero, with no submission"
        )
    if clock.now() < result.deadline < math.inf:
        return "Blank, because they can still hand in"
    return f"Blank with no submission, because {BLANK_BECAUSE[reason]}"


def limits_passed(contest: "Contest", submitted: "Submitted") -> str:
    from env_server.contest.judging.batch import stored_result
    from env_server.contest.store.runs import DamagedRunError

    try:
        result = stored_result(contest.store, submitted)
    except DamagedRunError:  # writing the feedback reports this
        return ""
    return ", ".join(f"{part} ({limit})" for part, limit in result.limits_passed.items()) if result else ""


def change_of_score(earlier: "Result | None", result: "Result") -> str:
    """Of what their code earns. An adjustment hides a first score too, so that is told as well."""
    old = earlier.played_score if earlier else None
    new = result.played_score
    if old == new or result.standing.status == "missing" or (old is None and not result.is_adjusted):
        return ""
    text = " -> ".join("blank" if score is None else f"{score:g}" for score in (old, new))
    return f"{text}, but your adjustment stays in force" if result.is_adjusted else text
