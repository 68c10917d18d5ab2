"""Finds the top-level statements with which a notebook only tries its own code, such as a training run."""

import ast
import symtable
import warnings
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
GRADED_CLASSES = {"MyAgent", "ADPAgent"}
CLIENT = "agent_client"
MARK = "# not run: "


def without_experiments(code: str) -> str:
    """Turns them into comments, so that the lines keep their numbers. Code that cannot be parsed stays as it is."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's remarks on the code are not for the instructor
            statements = ast.parse(code).body
            needed = GRADED_CLASSES | _globals_read(symtable.symtable(code, "notebook", "exec"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code
    skipped = _experiments(statements, needed)
    kept_lines = {line for statement in statements if statement not in skipped for line in _lines(statement)}
    skipped_lines = {line for each in skipped if kept_lines.isdisjoint(_lines(each)) for line in _lines(each)}
    lines = code.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(MARK + text if line in skipped_lines else text for line, text in enumerate(lines, 1))


def _experiments(statements: list[ast.stmt], needed: set[str]) -> set[ast.stmt]:
    """Those that call the notebook's code or the client, and change nothing that a definition or constant uses."""
    definitions = {each.name: each for each in statements if isinstance(each, Definition)}
    others = [each for each in statements if not isinstance(each, Definition | ast.Import | ast.ImportFrom)]
    imported = {name for each in statements for name, _ in _imports(each)}
    changed_by_call = {name: _changed_by_call(definition) - imported for name, definition in definitions.items()}
    needed = needed | definitions.keys() | {name for each in definitions.values() for name in _header_names(each)}
    kept = set()
    for statement in reversed(others):
        names = _names(statement)
        changes = [_changed(statement) - imported, *(changed_by_call[name] for name in names if name in definitions)]
        if not all(map(needed.isdisjoint, changes)):
            kept.add(statement)
            needed |= names
    tried = definitions.keys() | {name for each in statements for name, package in _imports(each) if package == CLIENT}
    experiments = set()
    for statement in others:
        calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        if calls and statement not in kept and _names(statement) & tried:
            experiments.add(statement)
            tried |= _changed(statement) - imported
    return experiments


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    """By the functions and classes in `table`."""
    names = set()
    for inner in table.get_children():
        if table.get_name() != "top" or inner.get_name() not in ("listcomp", "dictcomp", "setcomp", "genexpr"):
            names |= {symbol.get_name() for symbol in inner.get_symbols() if symbol.is_global()} | _globals_read(inner)
    return names


def _header_names(definition: Definition) -> set[str]:
    """In its decorators, default values and bases, which are worked out at the top level."""
    header = [child for child in ast.iter_child_nodes(definition) if not isinstance(child, ast.stmt)]
    return {name for child in header for name in _names(child)}


def _changed_by_call(definition: Definition) -> set[str]:
    """The global names that a function may change. Making an object counts as changing none."""
    if isinstance(definition, ast.ClassDef):
        return set()
    nodes = list(ast.walk(definition))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return _changed(definition) - (own - declared) - {definition.name}


def _changed(statement: ast.stmt) -> set[str]:
    """The names that it binds, stores into or calls a method of."""
    targets: list[ast.expr] = []
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            targets.append(node)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            targets.append(node.func)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "setattr":
            targets += node.args[:1]
        elif isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names.update(name for name, _ in _imports(node))
    for target in targets:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _imports(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with its top package."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for alias in statement.names:
            module = (statement.module or "") if isinstance(statement, ast.ImportFrom) else alias.name
            yield alias.asname or alias.name.partition(".")[0], module.partition(".")[0]


def _lines(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
