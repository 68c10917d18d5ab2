"""A homework in a scratch folder, run through its real commands."""

import os
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from env_server.contest import clock
from tests.support.archives import write_zip
from tests.support.classroom import Classroom, read_csv
from tests.support.helpers import env_server, write

CLASS_LIST = "id,name,email\nada,Ada King,ada@example.edu\nbo,Bo Li,bo@example.edu\ncy,Cy Young,cy@example.edu\n"
PARTS = {"estimate_model": 10, "direct_utility": 5}


class Course(Classroom):
    """Its round `homework` has the given rules in place of the preset's."""

    def __init__(self, class_list=CLASS_LIST, folder="course", **judging):
        super(Classroom, self).__init__()
        self.folder = Path(folder).resolve()
        self.tickets = {}
        self._downloads = count()
        env_server("contest", "init", self.folder, "--preset", "homework")
        self.configure(references=[])
        self.edit_round("homework", lanes=2, episodes=20, judging={"parts": PARTS, "packages": []} | judging)
        self("handout")
        self("roster", write(f"{folder}.csv", class_list))

    def edit_rules(self, **changes):
        self.edit_round("homework", judging=self.rounds()["homework"]["judging"] | changes)

    def set_deadline(self, moment):
        """In seconds since 1970, or as a time with its zone."""
        closes = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
        self.edit_round("homework", closes=closes)

    def download(self, files):
        """A zip of these texts. A name without a slash or a dot stands for that person's my_agent.py."""
        named = {name if {"/", "."} & set(name) else f"{name}/my_agent.py": text for name, text in files.items()}
        return downloaded_now(write_zip(Path(f"download-{next(self._downloads)}.zip"), named))

    def judge(self, files=None, *options):
        download = [] if files is None else [self.download(files)]
        return self("judge", *download, "--round", "homework", *options, "--json")

    def results(self, round="homework"):
        return super().results(round)

    def scores(self):
        return {who: row["score"] for who, row in self.results().items()}

    def explanations(self):
        return self("grades", "grades.csv", "--round", "homework", "--json")["explanations"]

    def pages(self, folder="feedback"):
        self.judge(None, "--feedback", folder)
        return {row["id"]: Path(folder, row["file"]).read_text("utf-8") for row in read_csv(f"{folder}/index.csv")}


def downloaded_now(path):
    """By the contest's clock."""
    os.utime(path, (clock.now(),) * 2)
    return path


def listed(report, name):
    """The ids in one list of the report of `judge`, by submission."""
    return {item["source"]: item["ids"] for item in report[name]}
