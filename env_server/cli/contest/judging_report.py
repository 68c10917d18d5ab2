"""What `contest judge` reports: each submission or person that needs a look, with the remedy."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from env_server.cli.contest.common import named, say_how_to_undo, suggestion
from env_server.cli.contest.judged_rows import change_of_score, explain_missing, judged_columns, limits_passed
from env_server.cli.contest.judging_sections import NAMES_ONLY, SECTIONS
from env_server.contest.clock import when
from env_server.homework.display import printable

if TYPE_CHECKING:
    from env_server.contest.folder.contest import Contest
    from env_server.contest.judging.feedback_pages import Pages
    from env_server.contest.judging.findings import Finding
    from env_server.contest.judging.judge import Judging
    from env_server.contest.results.gradebook import Result
    from env_server.contest.store.people import StoredPerson
    from env_server.submissions import Download

Item = dict[str, Any]


@dataclass(frozen=True)
class Report:
    """One run of the command."""

    contest: "Contest"
    judging: "Judging"
    submissions: Path | None
    download: "Download | None"
    feedback: Path | None
    pages: "Pages | None"

    def as_json(self) -> dict[str, Any]:
        lists = self._lists()
        about = {
            "round": self.judging.after.round.name,
            "system": self.download.system if self.download else None,
            "submissions": len(self.download.submissions) if self.download else 0,
            "judged": self.judging.programs_run,
            "graded": self._graded(),
            "new_rules": self.judging.intake.has_new_rules,
            "outdated": self.judging.intake.is_outdated,
            "entry": self.judging.intake.entry,
            "feedback_pages": self.pages.written if self.pages else 0,
        }
        return about | {name: [_public(item) for item in lists[name]] for name in SECTIONS}

    def show(self) -> None:
        round_ = self.judging.after.round
        if self.download:
            click.echo(f"Read {len(self.download.submissions)} submission(s), laid out as {self.download.system}.")
        if self.judging.intake.has_new_rules:
            click.echo(f"The rules of {round_.name} are now those in contest.toml, for everyone.")
        click.echo(
            f"Ran {self.judging.programs_run} new or changed program(s). "
            f"{self._graded()} of {len(self.judging.after.results)} people have a judged submission in {round_.name}."
        )
        lists = self._lists()
        for name, (heading, remedy) in SECTIONS.items():
            if lists[name]:
                _show_section(f"{heading} ({len(lists[name])})", lists[name], remedy, name in NAMES_ONLY)
        click.echo()
        if self.judging.intake.is_outdated:
            click.echo(
                "This download is from before a deadline, or holds work that has been replaced. So missing work stays "
                "blank, and `reveal` waits. Download the submissions again or, if it has them all, add --up-to-date."
            )
        if doubtful := lists["unmatched"] + lists["ambiguous"]:
            self._show_how_to_assign(doubtful[0]["source"])
        elif waiting := len(round_.require_judged().collection.unmatched):
            click.echo(f"{waiting} submission(s) in an earlier download have no owner. Judge it again to list them.")
        self._show_feedback()
        say_how_to_undo(self.contest, self.judging.intake.entry)

    def _graded(self) -> int:
        return sum(result.standing.status == "judged" for result in self.judging.after.results)

    def _show_how_to_assign(self, source: str) -> None:
        words = (self.submissions, "--round", self.judging.after.round.name, "--assign", source, "WHO")
        click.echo(printable(f"To assign a submission: {suggestion(self.contest, 'judge', *words)}"))

    def _show_feedback(self) -> None:
        if not (self.feedback and self.pages):
            click.echo("For each student's feedback page, add --feedback FOLDER.")
            return
        click.echo(f"Wrote {self.pages.written} feedback page(s). {self.feedback / 'index.csv'} says whose each is.")
        if self.pages.shortened:
            has_deadline = self.judging.after.round.deadline() < math.inf
            remedy = "Write them again after it." if has_deadline else "Set `closes`, and write them again after it."
            why = "deadline is still to come" if has_deadline else "earlier code had a full page, with no deadline"
            click.echo(
                f"The graded inputs and the contest are left out of {self.pages.shortened}, whose {why}. {remedy}"
            )
        if self.pages.damaged:
            click.echo(f"No page, because the judgement is damaged (use --again): {named(self.pages.damaged)}.")

    def _lists(self) -> dict[str, list[Item]]:
        lists: dict[str, list[Item]] = defaultdict(list)
        for finding in self.judging.intake.findings:
            lists[finding.trouble].append(_finding_item(finding))
        for name in self.download.unowned if self.download else ():
            lists["unowned"].append({"source": name, "people": [], "detail": ""})
        earlier = {result.person.number: result for result in self.judging.before.results}
        for result in self.judging.after.results:
            columns = judged_columns(self.judging.after.round, result)
            for name, detail in self._remarks(result, columns, earlier.get(result.person.number)).items():
                lists[name].append({"source": columns["source"], "people": [result.person], "detail": detail})
        return lists

    def _remarks(self, result: "Result", columns: dict[str, Any], earlier: "Result | None") -> dict[str, str]:
        """The lists that a person belongs in, each with what is said about them there."""
        submitted = result.standing.submitted
        deadline = f"their deadline was {when(result.deadline)}" if result.deadline < math.inf else ""
        remarks = {}
        if result.standing.status == "missing" and not result.is_adjusted:
            remarks["missing"] = explain_missing(result)
        if columns["problem"]:
            remarks["unreadable"] = columns["problem"]
        if columns["late"]:
            remarks["late"] = ", but ".join(filter(None, (columns["handed_in"], deadline)))
        elif columns["late"] is None and submitted and submitted.hand_in and submitted.hand_in.marked_late:
            remarks["maybe_late"] = deadline
        remarks |= {name: "" for name in ("probably_late", "after_feedback") if columns[name]}
        if submitted and submitted.key in self.judging.failures:
            remarks["failed"] = self.judging.failures[submitted.key].partition("\n")[0]
        if submitted and (limits := limits_passed(self.contest, submitted)):
            remarks["over_limit"] = limits
        if submitted and submitted.better_earlier is not None:
            remarks["maybe_older"] = f"{submitted.better_earlier:g} -> {result.played_score:g}"
        if change := change_of_score(earlier, result):
            remarks["changed"] = change
        return remarks


def _finding_item(finding: "Finding") -> Item:
    item = {"source": finding.source, "people": finding.people, "detail": finding.detail}
    return item | {"is_guess": finding.trouble in ("unmatched", "ambiguous")}


def _public(item: Item) -> Item:
    """`ids` are the people concerned or, for an unmatched or ambiguous submission, those who may be meant."""
    return {"source": item["source"], "ids": [person.id for person in item["people"]], "detail": item["detail"]}


def _show_section(heading: str, items: list[Item], remedy: str, names_only: bool) -> None:
    click.echo(f"\n{heading}. {remedy}".rstrip())
    for line in _grouped_lines(items) if names_only else map(_line, items):
        click.echo(f"  {printable(line)}")


def _grouped_lines(items: list[Item]) -> list[str]:
    groups: dict[str, list[StoredPerson]] = defaultdict(list)
    for item in items:
        groups[item["detail"]] += item["people"]
    return [f"{detail}: {named(people)}".removeprefix(": ") for detail, people in groups.items()]


def _line(item: Item) -> str:
    people = named(item["people"])
    if item.get("is_guess"):
        return "; ".join(filter(None, (item["source"], item["detail"], people and f"may be {people}")))
    who = f"{people} in {item['source']}" if people else item["source"]
    return f"{who}: {item['detail']}" if item["detail"] else who
