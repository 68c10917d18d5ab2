"""A feedback page for each student, and an index for mailing them."""

import re
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.outputs import INDEX, Outputs
from env_server.contest.judging.batch import stored_result
from env_server.contest.judging.disclosure import Disclosure
from env_server.contest.results import gradebook
from env_server.contest.results.submitted import Submitted
from env_server.contest.state.rounds import Round
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.runs import DamagedRunError
from env_server.contest.store.store import Store
from env_server.homework.display import printable
from env_server.homework.feedback import as_page
from env_server.homework.judging import refused
from env_server.homework.results import Result
from env_server.homework.revising import rescored, without_inputs
from mdp_core.formats.tables import table_bytes

CONTEST_LATER = (
    "The contest's {points:g} points are not in this total. They come from secret worlds, and are shown once you can "
    "no longer hand in. Until then, try your agent in public worlds with: agent-client check my_agent.py"
)


class Pages(NamedTuple):
    """What was written."""

    written: int
    shortened: int
    """How many leave out the graded inputs and the contest, because their student may hand in again."""
    damaged: list[StoredPerson]


def feedback_outputs(contest: Contest, round_name: str) -> Outputs:
    return Outputs(contest.store, f"a part of the feedback of {round_name!r}")


def file_stem(person: StoredPerson) -> str:
    """Safe on every system, and different for each person even where ids differ only in case or punctuation."""
    return f"{re.sub(r'[^a-z0-9]+', '-', person.id.lower()).strip('-')[:60] or 'id'}-{person.number}"


def write_feedback(contest: Contest, round_name: str, folder: Path) -> Pages:
    outputs = feedback_outputs(contest, round_name)
    outputs.prepare_folder(folder)
    round_, results = gradebook.read_gradebook(contest, round_name)
    title = round_.title or contest.settings.title
    disclosure = Disclosure(contest.store, round_)
    files = {}
    index = []
    shortened = 0
    damaged = []
    for result in results:
        person = result.person
        path = folder / f"{round_name}-{file_stem(person)}.html"
        try:
            judged = _judgement(contest.store, round_, result.standing.submitted)
        except DamagedRunError:
            judged = None
            damaged.append(person)
        if judged is None:
            if not outputs.is_foreign(path):
                path.unlink(missing_ok=True)  # a page from an earlier judging must not be mailed
            continue
        score = result.score
        if not disclosure.allows(result):
            if _has_played(judged) and not result.is_adjusted:
                score = None
            judged = _without_contest(without_inputs(judged))
            shortened += 1
        judged = judged.model_copy(update={"notes": (*_notes(result), *judged.notes)})
        files[path] = as_page(judged, title, person.label, round_.is_revealed).encode(errors="replace")
        index.append((person.id, person.name, person.email, score, path.name))
    outputs.write(files | {folder / INDEX: table_bytes(("id", "name", "email", "score", "file"), index)})
    disclosure.record()
    return Pages(len(index), shortened, damaged)


def _has_played(judged: Result) -> bool:
    """Whether the code has met the secret worlds."""
    return "contest" in judged.parts and judged.parts["contest"].usage is not None


def _without_contest(judged: Result) -> Result:
    """An agent can tell about the secret worlds through its score, and through where and how it stops."""
    if not _has_played(judged):
        return judged
    parts = dict(judged.parts)
    note = CONTEST_LATER.format(points=parts.pop("contest").max_points)
    return Result(parts=parts, notes=(note, *judged.notes))


def _judgement(store: Store, round_: Round, submitted: Submitted | None) -> Result | None:
    if submitted and submitted.hand_in and submitted.hand_in.problem:
        return refused(round_.rules.homework, submitted.hand_in.problem)
    if submitted and (result := stored_result(store, submitted)):
        return rescored(result, round_.rules.homework)
    return None


def _notes(result: gradebook.Result) -> list[str]:
    hand_in = result.standing.submitted and result.standing.submitted.hand_in
    notes = list(map(printable, hand_in.notes)) if hand_in else []
    if result.is_excused:
        notes.insert(0, "You are excused from this assignment, so these points do not count.")
    elif result.is_adjusted:
        notes.insert(0, f"Your instructor has changed your score to {result.score:g}.")
    elif result.is_kept and result.score is not None:
        notes.insert(0, f"Your score is {result.score:g}, from a later judging than the one on this page.")
    return notes
