"""Scores as grades, written for a course system to import."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.folder.outputs import Outputs
from env_server.contest.people.enrolment import as_listed
from env_server.contest.results.grade_file import GradeFile, grade_file
from env_server.contest.results.gradebook import Gradebook, read_gradebook
from env_server.contest.state.state import State
from mdp_core.formats.tables import table_bytes


class Scale(NamedTuple):
    """A score of `full_marks` or more earns all the `points`."""

    points: float
    full_marks: float

    def grade(self, score: float | None) -> float | None:
        return None if score is None else self.points * min(score / self.full_marks, 1)


class Exported(NamedTuple):
    """What was written, and for whom."""

    file: GradeFile
    title: str
    gradebook: Gradebook
    earlier: Path | None
    """Where the grade file of that name is kept, if it had been edited, or is another round's or contest's."""


def export_grades(
    contest: Contest,
    round_name: str,
    path: Path,
    points: float | None = None,
    full_marks: float | None = None,
    system: str | None = None,
    title: str | None = None,
) -> Exported:
    """`points` and `full_marks` are by default the highest score that the round can give."""
    gradebook = read_gradebook(contest, round_name)
    round_, results = gradebook
    highest = round_.rules.perfect_score
    scale = Scale(points or highest, full_marks or highest)
    title = title or round_.title or f"Contest {round_name}"
    grades = [(as_listed(result.person), scale.grade(result.score)) for result in results]
    file = grade_file(grades, title, scale.points, system)
    content = table_bytes(file.header, file.rows)
    earlier = _outputs(contest, round_name).write_version(path, content, partial(_is_grade_file, contest, file.header))
    return Exported(file, title, gradebook, earlier)


def _outputs(contest: Contest, round_name: str) -> Outputs:
    return Outputs(contest.store, f"the grade file of {round_name!r}")


def _is_grade_file(contest: Contest, header: list[str], path: Path) -> bool:
    """Whether it is another round's, or has these columns."""
    if any(not _outputs(contest, name).is_foreign(path) for name in State(contest).rounds):
        return True
    line = table_bytes(header, [])
    with path.open("rb") as file:
        return file.read(len(line)) == line
