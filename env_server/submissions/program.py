"""Turns whatever one student has handed in into a program."""

import re
from functools import partial
from pathlib import Path

from env_server.submissions import main_file
from env_server.submissions.entries import Entry, file_entry, leaves_its_folder, listing
from env_server.submissions.experiments import MARK
from env_server.submissions.main_file import is_dependency, is_notebook, is_python, is_run_file, some_names
from env_server.submissions.notebooks import written_modules
from env_server.submissions.records import MAIN, RUN, Program, SubmissionError
from env_server.submissions.unpacking import (
    MAX_LISTED,
    MAX_PACKED,
    check_amount,
    read_all,
    unpacked,
    without_links,
)

# Reports and the like, which no Python program needs. Leaving them out keeps the digest to the code.
DOCUMENTS = re.compile(
    r".*\.(pdf|docx?|pptx?|odt|html|md|png|jpe?g|gif|svg|mp4|mov|zip|rar|7z|tar|tar\.gz|tgz|pyc)", re.I
)
IMPORT = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


def read_program(path: Path) -> Program:
    """Reads one student's folder, zip or main file. A main file brings the neighbours that it imports."""
    if path.is_file() and path.name.lower() == RUN:
        path = path.parent
    if path.is_file() and path.suffix.lower() != ".zip":
        main = file_entry(path, path.name)
        if not is_python(main):
            raise _no_program([main])
        return _assemble([main, *_imported_neighbours(main, path.parent)], "", main)
    with listing(path, MAX_LISTED, MAX_PACKED) as entries:
        return program_from(entries)


def program_from(entries: list[Entry]) -> Program:
    """The folder of the main file becomes the root."""
    entries = unpacked(entries)
    named = main_file.outermost_named(entries)
    if not any(map(is_run_file, named)):
        entries = [entry for entry in entries if not is_dependency(entry)]
    entries = without_links(entries)
    named = main_file.outermost_named(entries)
    candidates = named or list(filter(is_python, entries))
    if not candidates:
        raise _no_program(entries)
    check_amount(candidates)
    if len({entry.folder for entry in named}) > 1 and any(map(is_run_file, named)):
        raise main_file.ambiguous(named)
    if all(map(is_run_file, candidates)):
        return _assemble(entries, named[0].folder, None)
    python = list(filter(is_python, named))
    main = main_file.choose_named(python) if python else main_file.choose_by_content(entries)
    return _assemble(entries, main.folder, main)


def _assemble(entries: list[Entry], root: str, main: Entry | None) -> Program:
    others = [entry for entry in entries if entry.path.startswith(root) and entry is not main]
    others = [entry.at(entry.path.removeprefix(root)) for entry in others]
    others = [entry.at(RUN) if entry.path.lower() == RUN else entry for entry in others]
    if not any(entry.path == RUN for entry in others):
        others = [entry for entry in others if not (DOCUMENTS.fullmatch(entry.name) or is_notebook(entry))]
    if outside := [entry for entry in others if leaves_its_folder(entry.path)]:
        raise SubmissionError(f"The name {some_names(outside[:1])} looks like a path on a drive. Rename the file.")
    if main is None:
        return Program(read_all(others))
    others = [entry for entry in others if entry.folder or not main_file.NAMED.fullmatch(entry.name)]
    check_amount([main, *others])
    code = main_file.code_of(main)
    if not code.strip():
        raise SubmissionError(f"{some_names([main])} holds no code. Save it, and hand it in again.")
    made = written_modules(main.name, main.read()) if is_notebook(main) else {}
    for entry in others:
        made.pop(entry.path, None)  # a file that was handed in comes first
    made[MAIN] = code
    files = read_all(others + [Entry(name, len(data), partial(bytes, data)) for name, data in made.items()])
    old_name = main.name.partition(".")[0]
    if any(old_name in _imports(content) for name, content in files.items() if name.endswith(".py")):
        files.setdefault(f"{old_name}.py", code)  # a helper imports the main file by its old name
    return Program(files, _notes(main, code, entries))


def _notes(main: Entry, code: bytes, entries: list[Entry]) -> tuple[str, ...]:
    notes = []
    if is_notebook(main):
        notes.append(f"The code cells of {some_names([main])} were used as {MAIN}.")
        if skipped := len(re.findall(f"^{MARK}".encode(), code, re.MULTILINE)):
            notes.append(f"{skipped} line(s) that only try your code, such as a training run, were not run.")
    elif main.name != MAIN:
        notes.append(f"{some_names([main])} was used as {MAIN}.")
    unused = [
        entry
        for entry in entries
        if entry is not main
        and (is_python(entry) or entry.name.lower().endswith(".zip"))
        and (main_file.is_named(entry) or not (entry.path.startswith(main.folder) and entry.name.endswith(".py")))
    ]
    if unused:
        notes.append(f"The program is {some_names([main])}, and these were not used: {some_names(unused)}.")
    return tuple(notes)


def _no_program(entries: list[Entry]) -> SubmissionError:
    found = f"only {some_names(entries)}" if entries else "no files"
    return SubmissionError(f"The submission has {found}. Hand in {MAIN}, by itself or in a .zip file.")


def _imports(code: bytes) -> set[str]:
    """The first word of each dotted name. A few extra words do no harm."""
    lists = [module or modules for module, modules in IMPORT.findall(code)]
    return {word.decode() for names in lists for word in re.findall(rb"(?<![.\w])\w+", names)}


def _imported_neighbours(main: Entry, folder: Path) -> list[Entry]:
    found = [main]
    seen = {main.name.removesuffix(".py"), MAIN.removesuffix(".py")}
    check_amount(found)
    for entry in found:
        for module in sorted(_imports(main_file.code_of(entry)) - seen):
            seen.add(module)
            count = len(found)
            paths = [folder / f"{module[:200]}.py", *sorted((folder / module[:200]).rglob("*.py"))]
            found += [file_entry(path, path.relative_to(folder).as_posix()) for path in paths if path.is_file()]
            if len(found) > count:
                check_amount(found)
    return found[1:]
