"""The rows on a contest's files and on a class's download."""

import zipfile
from itertools import chain
from pathlib import Path

from benchmarks.limits.submissions import MB, SOLUTION, Files, zipped
from benchmarks.limits.trial import SERVER, Command, Row, set_up

CONTEST = (*SERVER, "contest")
CLASS_SIZE = 300
JUDGED = '"judged": 1,'  # everyone has the same code, so what is measured is the reading and the storing
ROUND = """address = "localhost:50051"
[rounds.homework]
world = {world}
lanes = 32
episodes = 10
closes = 2999-01-01T00:00:00Z
[rounds.homework.judging]
parts = {{ direct_utility = 10 }}
"""
TEST_RESULT = """      - name: estimate_model
        score: 10.0
        max_score: 10.0
        status: passed
        visibility: visible
        output: Correct on all 78 inputs.
"""


def _new_contest(world: str = '"mix"') -> None:
    set_up(*CONTEST, "init", "hw", "--preset", "homework")
    Path("hw/contest.toml").write_text(ROUND.format(world=world))


def _class_list(people: int) -> Command:
    _new_contest()
    rows = "".join(f"s{n},Student {n},s{n}@example.edu\n" for n in range(people))
    Path("class.csv").write_text("id,name,email\n" + rows)
    return (*CONTEST, "roster", "hw", "class.csv")


def _judging(files: Files, people: int = CLASS_SIZE) -> Command:
    set_up(*_class_list(people))
    Path("download.zip").write_bytes(zipped(files, zipfile.ZIP_DEFLATED))
    return (*CONTEST, "judge", "hw", "download.zip", "--workers", 1, "--json")


def _solutions(people: int, folder: str = "s") -> Files:
    return ((f"{folder}{n}/my_agent.py", SOLUTION) for n in range(people))


def _download_files(count: int) -> Command:
    pictures = ((f"s{n % CLASS_SIZE}/plots/{n}.png", "") for n in range(count - CLASS_SIZE))
    return _judging(chain(_solutions(CLASS_SIZE), pictures))


def _download_bytes(size: int) -> Command:
    """A zip may begin with anything. Here that is a hole, which takes no room on the disk."""
    command = _judging(_solutions(CLASS_SIZE))
    archive = Path("download.zip").read_bytes()
    with open("download.zip", "wb") as file:
        file.seek(size - len(archive))
        file.write(archive)
    return command


def _download_kept(size: int) -> Command:
    data = bytes(size // CLASS_SIZE - len(SOLUTION.encode()))
    return _judging(chain(_solutions(CLASS_SIZE), ((f"s{n}/data.bin", data) for n in range(CLASS_SIZE))))


def _gradescope_metadata(size: int) -> Command:
    records = []
    for n in range(CLASS_SIZE):
        record = f"submission_{n}:\n  :submitters:\n  - :email: s{n}@example.edu\n  :history:\n  - :results:\n"
        records.append(record + TEST_RESULT * (size // CLASS_SIZE // len(TEST_RESULT)))
    return _judging([("submission_metadata.yml", "".join(records)), *_solutions(CLASS_SIZE, "submission_")])


def _extensions(rows: int) -> Command:
    people = min(rows, 20_000)
    set_up(*_class_list(people))
    Path("more.csv").write_text("id,minutes\n" + "".join(f"s{n % people},30\n" for n in range(rows)))
    return (*CONTEST, "extend", "hw", "--from", "more.csv")


def _extension_minutes(minutes: int) -> Command:
    command = _extensions(1)
    Path("more.csv").write_text(f"id,minutes\ns0,{minutes}\n")
    return command


def _listed_worlds(count: int) -> Command:
    _new_contest(str([f"river:size={4 + n}" for n in range(count)]))
    return (*CONTEST, "handout", "hw")


ROWS = {
    "class-list": Row(20_000, _class_list, "20,000 people"),
    "listed-worlds": Row(32, _listed_worlds, "32 names"),
    "extension-rows": Row(100_000, _extensions, "100,000 rows"),
    "extension-minutes": Row(1_000_000, _extension_minutes, "1,000,000 minutes"),
    "download-bytes": Row(20_000 * MB, _download_bytes, "larger than 20,000 MB", JUDGED),
    "download-files": Row(500_000, _download_files, "more than 500,000 files", JUDGED),
    "download-kept": Row(2_000 * MB, _download_kept, "exceed 2,000 MB", JUDGED, slack=MB),
    "download-metadata": Row(200 * MB, _gradescope_metadata, "larger than 200 MB", JUDGED, slack=MB),
}
