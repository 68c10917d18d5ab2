"""Which cells of a square lie next to each other. Cells are counted along the rows."""

from functools import cache

import numpy as np

from mdp_core.support.arrays import Ints


@cache
def beside(size: int) -> Ints:
    """Four rows, with the cell above, right of, below and left of each cell. At the edge, that is the cell itself."""
    cell = np.arange(size * size, dtype=np.int64)
    row, column = np.divmod(cell, size)
    last = size - 1
    return np.array([cell - size * (row > 0), cell + (column < last), cell + size * (row < last), cell - (column > 0)])


@cache
def neighbours(size: int) -> list[list[int]]:
    """For each cell, the other cells next to it."""
    return [[other for other in around if other != cell] for cell, around in enumerate(beside(size).T.tolist())]
