"""The cache of compiled loops, as new processes meet it."""

import os
from pathlib import Path

import pytest

from tests.support.helpers import python, write

pytestmark = pytest.mark.slow

INNER = """
from mdp_core.support.jit import inline
FACTOR = {factor}
@inline
def scaled(x):
    return FACTOR * x + {offset}
"""
OUTER = """
import inner, unrelated
from mdp_core.support.jit import kernel
@kernel
def outer(x):
    return inner.scaled(x)
print(outer(10), "loaded" if outer.stats.cache_hits else "compiled")
"""
ALLOCATING = """
import sys, numpy as np
from mdp_core.support.jit import kernel
@kernel
def zeros(n):
    return np.zeros(n)
print(zeros(3), "numba.np.linalg" in sys.modules)
"""


@pytest.fixture(autouse=True)
def sources(in_a_scratch_folder, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    write("inner.py", INNER.format(factor=2, offset=0))
    write("unrelated.py", "")
    write("outer.py", OUTER)


def run(**environment):
    return python("-B", "outer.py", env=os.environ | environment).stdout.strip()


def test_only_an_edit_to_what_a_kernel_uses_compiles_it_again():
    assert run() == "20 compiled"
    write("unrelated.py", "SIZE = 3")
    assert run() == "20 loaded"
    write("inner.py", INNER.format(factor=2, offset=1))
    assert run() == "21 compiled"
    write("inner.py", INNER.format(factor=3, offset=1))
    assert run() == "31 compiled"


def test_stored_code_runs_without_the_compiler():
    write("outer.py", ALLOCATING)
    assert run() == "[0. 0. 0.] True"
    assert run() == "[0. 0. 0.] False"


def test_code_that_was_saved_for_other_types_is_not_run():
    write("outer.py", OUTER.replace("print(outer(10),", "print(outer(10), outer(0.25),"))
    run()
    for_whole_numbers, for_fractions = sorted(Path("__pycache__").glob("*.nbc"))
    for_fractions.write_bytes(for_whole_numbers.read_bytes())
    assert run() == "20 0.5 loaded"


def test_damaged_files_are_replaced():
    run()
    for pattern, content in [("*.nbi", b""), ("*.nbi", b"\x80\x05junk"), ("*.nbc", b"")]:
        (path,) = Path("__pycache__").glob(pattern)
        path.write_bytes(content)
        assert run() == "20 compiled"
    assert run() == "20 loaded"


@pytest.mark.skipif(os.name == "nt", reason="Windows does not take the user's cache folder from the environment")
def test_it_runs_with_no_writable_folder():
    not_a_folder = str(write("__pycache__", ""))
    assert run(HOME=not_a_folder, XDG_CACHE_HOME=not_a_folder) == "20 compiled"
    assert not list(Path().rglob("*.nbi"))
