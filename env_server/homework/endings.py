"""Explains a program that stopped before its part was done."""

import re
from typing import NamedTuple

from env_server.homework.display import printable, shortened
from env_server.homework.results import Detail, Usage
from env_server.sandbox import Ending, Reason

MARKER = "\n--- failure report ---\n"  # the program prints this before a traceback
LOADING = "While your file was loading"

HINTS = {
    "KeyError": "A state may be missing from a dictionary, and is then worth 0: use values.get(state, 0.0). "
    "A model lists only the actions that were tried.",
    "IndexError": "States are scattered ids, not 0 to n − 1. Use them as keys, or number them yourself.",
    "SystemExit": "Return a result in place of calling exit().",
    "EOFError": "Nobody is at the keyboard while your code is judged. Remove input() and breakpoint().",
    "OverflowError": "The values grow without bound. Is the discount or a probability left out?",
}
NOT_UTF_8 = re.compile(r"'utf-8' codec can't decode|cannot contain null bytes")  # the second is how UTF-16 fails


class Explanation(NamedTuple):
    """`was_called` is false if the part is unwritten or could not be loaded, so that no input is to blame."""

    summary: str
    details: list[Detail]
    was_called: bool = True


def explain_ending(ending: Ending) -> Explanation:
    """All of it may quote the program's output."""
    report = _split(ending.output)[1]
    details = [Detail(label="Traceback", text=shortened(report), is_code=True)] if report else []
    details += printed_details(ending)
    if ending.passed_a_limit:
        return Explanation(ending.message, details)
    if not report:
        crashed = ending.reason is Reason.CRASH
        return Explanation(ending.message if crashed else "The program exited before it had finished.", details)
    last_error = report.rpartition("\n\n")[2] if report.startswith(LOADING) else report
    cause = next((line for line in last_error.splitlines() if not line.startswith(" ")), "")
    kind = re.split(r"[: ]", cause)[0]
    if kind == "NotImplementedError" and " in " in last_error:
        function = re.findall(r", in (\S+)", last_error) or ["It"]
        return Explanation(f"Not written yet: {printable(function[-1][:60])} raises NotImplementedError.", [], False)
    if kind in HINTS:
        details.insert(0, Detail(label="Hint", text=HINTS[kind]))
    if kind in ("SyntaxError", "ValueError") and NOT_UTF_8.search(cause):
        details.insert(0, Detail(label="Hint", text="Python cannot read the file's encoding. Save it as UTF-8."))
    if report == cause:
        details = [detail for detail in details if detail.label != "Traceback"]
    is_unloaded = kind in ("SyntaxError", "IndentationError", "TabError") or " does not define " in cause
    return Explanation(printable(cause[:300]) or ending.message, details, not is_unloaded)


def printed_details(ending: Ending) -> list[Detail]:
    printed = _split(ending.output)[0]
    return [Detail(label="It printed", text=shortened(printed), is_code=True)] if printed else []


def usage_of(ending: Ending) -> Usage:
    return Usage(
        cpu_seconds=round(ending.cpu_seconds, 2),
        peak_memory_mb=round(ending.peak_memory_mb),
        limit=ending.reason.value if ending.passed_a_limit else None,
    )


def _split(output: str) -> tuple[str, str]:
    """What the student printed, and the latest report. Reports and prints alternate between the markers."""
    pieces = output.split(MARKER)
    reports = pieces[1::2] or [""]
    return "".join(pieces[::2]).strip("\n"), reports[-1].strip("\n")
