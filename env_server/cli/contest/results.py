"""Commands that read the gradebook: status, results and grades."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from env_server.cli.contest.common import (
    chosen_round,
    is_judged,
    named,
    note_kept_file,
    on_contest,
    round_option,
)
from env_server.cli.contest.judged_rows import (
    explain_judged,
    failed_parts,
    judged_columns,
    lateness,
    remarks_on_submission,
)
from env_server.contest.clock import when
from mdp_core.display import terminal
from mdp_core.display.commands import CSV, Amount, json_option
from mdp_core.display.terminal import note

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.results.gradebook import Gradebook, Result
    from env_server.contest.state.rounds import Round
    from env_server.contest.store.people import StoredPerson

SYSTEMS = ("canvas", "moodle", "blackboard", "brightspace", "generic")


@on_contest()
@round_option
@json_option
def status(contest: "Contest", round_name: str | None, as_json: bool) -> None:
    """Show who is missing, stuck or yet to finish, and each person's deadline."""
    round_name, rows = _rows(contest, round_name)
    if as_json:
        terminal.print_json({"round": round_name, "entrants": rows})
        return
    rows.sort(key=lambda row: (row["status"] not in ("stuck", "damaged"), row["status"]))
    activity = ("handed_in", "late") if is_judged(contest, round_name) else ("played", "last_step")
    columns = ("id", "name", "email", "status", *activity, "deadline")
    shown = [row | {"played": f"{row['progress']:.0%}", "late": lateness(row)} for row in rows]
    _print_rows(columns, shown)
    counts = Counter(row["status"] for row in rows)
    click.echo(f"\n{round_name}: " + (", ".join(f"{count} {word}" for word, count in counts.items()) or "nobody"))


@on_contest()
@round_option
@json_option
def results(contest: "Contest", round_name: str | None, as_json: bool) -> None:
    """List everyone's score. A run has none until it ends."""
    round_name, rows = _rows(contest, round_name)
    if as_json:
        terminal.print_json({"round": round_name, "entrants": rows})
        return
    columns = ["id", "name", "alias", "score", "margin", "steps", "status"]
    if is_judged(contest, round_name):
        columns = ["id", "name", "alias", "score", "contest_score", "status", "failed_parts"]
        rows = [row | {"failed_parts": failed_parts(row)} for row in rows]
    if any(row["adjusted"] for row in rows):
        columns += ["played_score", "change"]
    rows.sort(key=lambda row: math.inf if row["score"] is None else -row["score"])
    changes = ["excused" if row["excused"] else "adjusted" if row["adjusted"] else "" for row in rows]
    click.echo(f"Round {round_name}\n")
    _print_rows(columns, [row | {"change": change} for row, change in zip(rows, changes, strict=True)])


def _print_rows(columns: Sequence[str], rows: list[dict[str, Any]]) -> None:
    header = [column.replace("_", " ") for column in columns]
    terminal.print_table(header, ([row[column] for column in columns] for row in rows), decimals=1)


def _rows(contest: "Contest", round_name: str | None) -> tuple[str, list[dict[str, Any]]]:
    from env_server.contest.results.gradebook import read_gradebook

    gradebook = read_gradebook(contest, chosen_round(contest, round_name, only_looking=True))
    _name_damaged_runs(gradebook.results)
    return gradebook.round.name, [
        _row(result) | judged_columns(gradebook.round, result) for result in gradebook.results
    ]


def _row(result: "Result") -> dict[str, Any]:
    standing = result.standing
    return {
        "id": result.person.id,
        "name": result.person.name,
        "email": result.person.email,
        "alias": standing.entrant.alias,
        "team": standing.entrant.team,
        "score": result.score,
        "played_score": result.played_score,
        "adjusted": result.is_adjusted,
        "excused": result.is_excused,
        "kept": result.is_kept,
        "margin": standing.score.margin if standing.score else None,
        "steps": standing.steps,
        "finished": standing.status in ("finished", "judged"),
        "status": standing.status,
        "progress": standing.progress,
        "last_step": when(standing.last_active) if standing.last_active else None,
        "deadline": when(result.deadline) if result.deadline < math.inf else None,
    }


def _name_damaged_runs(results: list["Result"]) -> None:
    for result in results:
        if result.standing.damage and not (result.is_adjusted or result.is_kept):
            note(
                f"The stored run of {result.person.label} is damaged, and has no score: {result.standing.damage}. "
                "Take their score from a backup and `adjust` it, or `void` the run."
            )


@on_contest()
@click.argument("file", type=CSV)
@round_option
@click.option("--system", type=click.Choice(SYSTEMS), help="[default: that of the class list]")
@click.option("--title", help="The grade column's name.  [default: the round's title, or Contest ROUND]")
@click.option("--points", type=Amount(most=1e6), help="The highest grade.  [default: 100, or the sum of the parts]")
@click.option(
    "--full-marks", type=Amount(most=1e5), help="The score that earns it.  [default: 100, or the sum of the parts]"
)
@json_option
def grades(
    contest: "Contest",
    file: Path,
    round_name: str | None,
    system: str | None,
    title: str | None,
    points: float | None,
    full_marks: float | None,
    as_json: bool,
) -> None:
    """Write grades to FILE, for a course system to import."""
    from env_server.contest.results.grades import export_grades

    round_name = chosen_round(contest, round_name)
    written, title, gradebook, earlier = export_grades(contest, round_name, file, points, full_marks, system, title)
    note_kept_file(file, earlier)
    results = gradebook.results
    _name_damaged_runs(results)
    counts = {
        "graded": sum(result.score is not None for result in results),
        "blank": sum(result.score is None for result in results),
        "zero": sum(result.score == 0 for result in results),
        "adjusted": sum(result.is_adjusted and not result.is_excused for result in results),
        "excused": sum(result.is_excused for result in results),
    }
    if as_json:
        about = {"round": round_name, "title": title, "system": written.system, "how_to_import": written.how_to_import}
        reasons = {reason: [person.id for person in people] for reason, people in _by_explanation(gradebook).items()}
        terminal.print_json(about | counts | {"explanations": reasons})
        return
    click.echo(f"Wrote the grades of {round_name} to {file}, as {title!r} in the {written.system} layout.")
    click.echo("{graded} graded, of which {zero} zero and {adjusted} adjusted. {blank} blank.".format_map(counts))
    for explanation, people in _by_explanation(gradebook).items():
        click.echo(f"  {explanation}: {named(people)}.")
    click.echo(written.how_to_import)


def _by_explanation(gradebook: "Gradebook") -> dict[str, list["StoredPerson"]]:
    groups = defaultdict(list)
    for result in gradebook.results:
        has_remarks = gradebook.round.judged and not result.is_adjusted
        remarks = remarks_on_submission(gradebook.round, result) if has_remarks else []
        for explanation in (_explanation(gradebook.round, result), *remarks):
            groups[explanation].append(result.person)
    return {explanation: groups[explanation] for explanation in sorted(filter(None, groups))}


def _explanation(round_: "Round", result: "Result") -> str:
    """Why a grade is not simply what was played, or "" if it is."""
    if result.is_adjusted:
        return "Blank, excused" if result.is_excused else "Adjusted"
    if result.is_kept:
        lost = "Blank, because a `restore` may have set their run aside (`extend` or `adjust` them)"
        return lost if result.score is None else "Kept from before a `restore`"
    if round_.judged:
        return explain_judged(result)
    if result.standing.damage:
        return "Blank, because the stored run is damaged"
    if result.score is None:
        return "Blank, because they can still play"
    if result.score == 0:
        if result.standing.was_set_aside:
            return "Zero, since their run was set aside by `void` or `restart`, and they played no other"
        return "Zero, as played" if result.standing.run else "Zero, with no run"
    return ""
