"""Turns a Jupyter notebook into a Python file."""

import json
import re
from typing import NamedTuple

from env_server.submissions.experiments import without_experiments
from env_server.submissions.records import MAIN, SubmissionError

MAX_CODE = 200_000  # characters; they are parsed outside the sandbox

CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
PYTHON_CELLS = ("time", "timeit", "capture", "prun", "writefile", "file")
MODULE = re.compile(r"""["']?(?:\./)?(\w{1,60}\.py)["']?""")
TIMED = re.compile(r"^([ \t]*)%time[ \t]+")
MAGIC = re.compile(r"([ \t]*)(?:[%!?]|\w+[ \t]*=[ \t]*[%!]|[\w.]+\?+\s*$|(?:pip3?|conda) install )")
TOKEN = re.compile(r"\\.|\"\"\"|'''|[\"'#()\[\]{}]", re.DOTALL)


class Cell(NamedTuple):
    """A cell of Python, without its magics."""

    code: str
    writes: str | None
    """The module that it saves itself as, with `%%writefile`."""
    appends: bool


def notebook_code(name: str, content: bytes) -> bytes:
    """The code cells without magics and experiments. If cells write `my_agent.py`, they alone are the program."""
    cells = _python_cells(name, content)
    if written := _written(cells).get(MAIN):
        return written
    return without_experiments(_joined(cells)).encode(errors="replace")


def written_modules(name: str, content: bytes) -> dict[str, bytes]:
    """The Python files that running the notebook would save beside it."""
    return _written(_python_cells(name, content))


def code_cells(name: str, content: bytes) -> list[str]:
    try:
        return ["".join(cell["source"]) for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SubmissionError(f"{name} is not a readable notebook. Save it again, or hand in {MAIN}.") from None


def _python_cells(name: str, content: bytes) -> list[Cell]:
    sources = code_cells(name, content)
    if sum(map(len, sources)) > MAX_CODE:
        raise SubmissionError(f"{name} has more than {MAX_CODE:,} characters of code. Hand in {MAIN} in its place.")
    cells = []
    for source in sources:
        magic = CELL_MAGIC.match(source)
        if magic and magic[1] not in PYTHON_CELLS:
            continue
        arguments = magic[2].split() if magic else []
        module = next(filter(None, map(MODULE.fullmatch, arguments)), None)
        code = _without_magics(source[magic.end() :] if magic else source)
        cells.append(Cell(code, module[1] if module else None, "-a" in arguments or "--append" in arguments))
    return cells


def _written(cells: list[Cell]) -> dict[str, bytes]:
    by_file: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.writes and cell.appends and cell.writes in by_file:
            by_file[cell.writes].append(cell)
        elif cell.writes:
            by_file[cell.writes] = [cell]
    return {file: _joined(own).encode(errors="replace") for file, own in by_file.items()}


def _joined(cells: list[Cell]) -> str:
    return "".join(f"{cell.code.rstrip()}\n\n" for cell in cells)


def _without_magics(cell: str) -> str:
    """Only a line that begins a statement can be a magic: inside brackets or a string, % and ! are Python."""
    lines = []
    position = _Position()
    for line in re.findall(r".*\n|.+", cell):
        if position.begins_statement():
            line = TIMED.sub(r"\1", line)
            if magic := MAGIC.match(line):
                line = f"{magic[1]}pass\n" if magic[1] else "\n"
        position.advance(line)
        lines.append(line)
    return "".join(lines)


class _Position:
    """Whether the code so far has left a string, a bracket or a backslash open."""

    def __init__(self) -> None:
        self.quote = ""
        self.depth = 0
        self.continued = False

    def begins_statement(self) -> bool:
        return not (self.quote or self.depth > 0 or self.continued)

    def advance(self, line: str) -> None:
        self.continued = False
        for token in TOKEN.findall(line):
            if self.quote:
                self.quote = "" if token.startswith(self.quote) else self.quote
            elif token == "#":
                return
            elif token[0] in "\"'":
                self.quote = token
            else:
                self.depth += (token in "([{") - (token in ")]}")
                self.continued = token in ("\\\n", "\\\r")
