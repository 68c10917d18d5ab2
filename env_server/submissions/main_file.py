"""The rules that choose a submission's main file."""

import re

from env_server.submissions.entries import Entry
from env_server.submissions.notebooks import code_cells, notebook_code
from env_server.submissions.records import MAIN, RUN, SubmissionError

COPY = r"(?:-\d+| ?\(\d+\))"  # what Canvas and browsers add to a name that they have seen before
NAMED = re.compile(rf"my[ _-]?agent{COPY}*(?:\.py){{0,2}}(?:\.py|\.py\.txt|\.ipynb)", re.IGNORECASE)
DEFINES_AGENT = re.compile(rb"^(?:\xef\xbb\xbf)?(?:class MyAgent\b|MyAgent *=)", re.MULTILINE)


def is_notebook(entry: Entry) -> bool:
    return entry.name.lower().endswith(".ipynb")


def is_python(entry: Entry) -> bool:
    return entry.name.lower().endswith((".py", ".py.txt", ".ipynb")) and not is_dependency(entry)


def is_run_file(entry: Entry) -> bool:
    return entry.name.lower() == RUN and not is_dependency(entry)


def is_dependency(entry: Entry) -> bool:
    return "node_modules" in entry.path.split("/")


def is_named(entry: Entry) -> bool:
    """Whether its name alone makes it a main file."""
    return is_run_file(entry) or (is_python(entry) and bool(NAMED.fullmatch(entry.name)))


def code_of(entry: Entry) -> bytes:
    if is_notebook(entry):
        return notebook_code(entry.name, entry.read())
    return entry.read()


def _defines_agent(entry: Entry) -> bool:
    """A notebook's cells are searched as they are, since converting it takes far longer."""
    if is_notebook(entry):
        return any(DEFINES_AGENT.search(cell.encode(errors="replace")) for cell in code_cells(entry.name, entry.read()))
    return bool(DEFINES_AGENT.search(entry.read()))


def outermost_named(entries: list[Entry]) -> list[Entry]:
    named = [entry for entry in entries if is_named(entry)]
    depth = min((entry.path.count("/") for entry in named), default=0)
    return [entry for entry in named if entry.path.count("/") == depth]


def choose_named(candidates: list[Entry]) -> Entry:
    """A Python file comes before a notebook. Copies with equal content count as one."""
    files = [entry for entry in candidates if not is_notebook(entry)] or candidates
    if len({entry.read() for entry in files}) > 1:
        raise ambiguous(files)
    return min(files, key=lambda entry: (entry.name != MAIN, entry.path))


def choose_by_content(entries: list[Entry]) -> Entry:
    """The only Python file or notebook, or else the only one that defines MyAgent."""
    candidates = [entry for entry in entries if is_python(entry)]
    if len(candidates) == 1:
        return candidates[0]
    defining = list(filter(_defines_agent, candidates))
    if not defining:
        raise ambiguous(candidates)
    return choose_named(defining)


def ambiguous(candidates: list[Entry]) -> SubmissionError:
    return SubmissionError(
        f"It is unclear which file is the program: {some_names(candidates)}. Hand in exactly one {MAIN}."
    )


def some_names(entries: list[Entry]) -> str:
    paths = sorted(entry.path for entry in entries)
    more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
    return ", ".join(path if path.isprintable() else ascii(path) for path in paths[:5]) + more
