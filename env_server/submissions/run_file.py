"""Reads the command in a submission's `run.txt`."""

import io
import posixpath
import re
import shlex
from pathlib import Path

from env_server.submissions.records import RUN, Program, SubmissionError
from mdp_core.formats.files import to_text

MAX_BYTES = 100_000
MAX_CHARACTERS = 2_000  # of the command's line
EXAMPLE = "Write one short line, such as: node agent.js"

PATH_BACKSLASH = re.compile(r"\\(?=[\w.])")  # before a space or a quote, a backslash escapes it
NEEDS_A_SHELL = re.compile(r"&&?|\|\|?|;|<|\d?>>?|\d?>&\d|\$\{?BLACKBOX_\w+\}?|%BLACKBOX_\w+%")
ASSIGNMENT = re.compile(r"\w+=.*")


def run_command(program: Program) -> list[str]:
    """The words of the first line that is neither blank nor a comment. No shell reads it."""
    words = _words(_command_line(program.files[RUN]))
    if not words or not words[0]:
        raise SubmissionError(f"{RUN} names no command. {EXAMPLE}")
    if for_a_shell := [*filter(ASSIGNMENT.fullmatch, words[:1]), *filter(NEEDS_A_SHELL.fullmatch, words)]:
        raise SubmissionError(
            f"No shell reads {RUN}, so {for_a_shell[0][:40]!a} would not work. "
            f"Put your commands in a file run.sh, and write in {RUN}: sh run.sh"
        )
    return [_with_forward_slashes(word, program) for word in words]


def _command_line(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise SubmissionError(f"{RUN} is larger than the limit of {MAX_BYTES:,} bytes. {EXAMPLE}")
    lines = map(str.strip, to_text(Path(RUN), content).splitlines())
    line = next((line for line in lines if line and not line.startswith("#")), "")
    if len(line) > MAX_CHARACTERS:
        raise SubmissionError(f"The command in {RUN} has more than {MAX_CHARACTERS:,} characters. {EXAMPLE}")
    return "" if "\0" in line else line.replace("\N{NO-BREAK SPACE}", " ")


def _words(line: str) -> list[str]:
    """As a shell splits it, up to a word that begins with #. The backslashes of a Windows path are kept."""
    text = PATH_BACKSLASH.sub("\0", line)  # which hides them from shlex
    stream = io.StringIO(text)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""  # it would also cut a word at a # within it
    words = []
    try:
        for word in lexer:
            words.append(word.replace("\0", "\\"))
            if text[stream.tell() :].lstrip().startswith("#"):
                break
    except ValueError as error:
        raise SubmissionError(f"Cannot read the command in {RUN}: {str(error).lower()}.") from None
    return words


def _with_forward_slashes(word: str, program: Program) -> str:
    """A word that is a Windows path to one of the program's files or folders must work on Linux too."""
    if "\\" not in word:
        return word
    path = word.replace("\\", "/")
    place = posixpath.normpath(path)
    is_own = place in program.files or any(name.startswith(f"{place}/") for name in program.files)
    return path if is_own else word
