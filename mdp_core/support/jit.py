"""The decorators for inner loops."""

import contextlib
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles a plain loop to machine code on first use, and keeps the result on disk if it can."""
    return _compiled(function)


def inline(function: Function) -> Function:
    """A few lines that are pasted into the kernels that call them, where a call would take longer to run or compile.

    Given a kernel, it returns such a copy of it.
    """
    return _compiled(getattr(function, "py_func", function), inline="always")


def _compiled(function: Function, **options: object) -> Function:
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if is_jitted(compiled):  # NUMBA_DISABLE_JIT=1 leaves plain Python, for a debugger
        with contextlib.suppress(RuntimeError, OSError):  # with no writable folder, each process compiles for itself
            compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that it loads sooner, notices edits in other files and takes a damaged file as missing."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple(), tuple(_compiled_in(self._py_func, set()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load its whole compiler, and SciPy with it. Finished code needs only the memory allocator.
        rtsys.initialize(context)
        try:
            loaded = self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Two processes that compile a kernel for different types at once can both save under the same file name.
        return loaded if loaded and loaded.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(signature, compiled)


def _compiled_in(function: Any, seen: set[Any]) -> Iterator[object]:
    """All that goes into a kernel's machine code: its bytecode, and the kernels and constants that it names."""
    seen.add(function)
    yield repr(function.__defaults__)
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    for code in _code_objects(function.__code__):
        yield code.co_code
        yield code.co_names
        yield repr([constant for constant in code.co_consts if not isinstance(constant, CodeType)])
        for value in (*enclosed, *_globals_named(code, function.__globals__)):
            if is_jitted(value):
                if value.py_func not in seen:
                    yield from _compiled_in(value.py_func, seen)
            elif isinstance(value, np.ndarray):
                yield value.tobytes()
            elif isinstance(value, int | float | str | tuple | type | np.generic | np.dtype):
                yield repr((value, getattr(value, "_fields", None)))


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _globals_named(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The values of the globals that `code` names, as `name` or as `module.name`."""
    for name in code.co_names:
        value = namespace.get(name)
        if isinstance(value, ModuleType) and value is not np:  # what NumPy holds depends on what has been imported
            yield from (vars(value).get(attribute) for attribute in code.co_names)
        else:
            yield value
