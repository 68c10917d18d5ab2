"""Aitken's extrapolation: once each round repeats the last one's changes at a smaller scale, add all the rest at once.

That happens where episodes are long. Without it, they need several times as many sweeps as an episode has steps.
"""

from mdp_core.support.arrays import Floats
from mdp_core.support.jit import inline, kernel

MAX_RATIO = 0.99999  # any nearer to 1, and rounding decides the length of the jump
MAX_LEFT = 0.5  # a jump is made only if the next changes should be less than this share of the last


@inline
def restart_trend(values: Floats, earlier: Floats, change: Floats) -> None:
    """Prepares `earlier` and `change` for `follow_trend`."""
    for s in range(len(values)):
        earlier[s] = values[s]
        change[s] = 0.0


@kernel
def follow_trend(values: Floats, earlier: Floats, change: Floats) -> None:
    """Follows each round. Between calls, `earlier` keeps the values and `change` what the round added to them."""
    old_square = 0.0
    new_square = 0.0
    product = 0.0
    for s in range(len(values)):
        new_change = values[s] - earlier[s]
        old_square += change[s] * change[s]
        new_square += new_change * new_change
        product += new_change * change[s]
        change[s] = new_change
        earlier[s] = values[s]
    ratio = product / old_square if old_square > 0 else 0.0  # fits new changes = ratio × old ones, by least squares
    squared_misfit = new_square - ratio * product
    allowed = MAX_LEFT * (1 - ratio)  # the jump multiplies the misfit by 1 / (1 − ratio)
    if 0 < ratio < MAX_RATIO and squared_misfit < allowed * allowed * new_square:
        for s in range(len(values)):
            values[s] += change[s] * ratio / (1 - ratio)
        restart_trend(values, earlier, change)
