"""Probabilities that were rounded when they were written down, such as 0.33 three times."""

from collections.abc import Sequence

from mdp_core.formats.table_values import rounding

EXACT = 1e-6  # a sum that is this near to 1 needs no explanation
MOST_ROUNDING = 0.05  # 0.3 three times is likelier a slip than a rounding


def rounding_explains(total: float, written: Sequence[str]) -> bool:
    """Whether probabilities that are written so, and sum to `total`, could have summed to 1 before rounding."""
    # All are rounded to one precision, and trailing zeros get dropped: trust the longest number.
    finest = min(filter(None, map(rounding, written)), default=0)
    return abs(total - 1) <= min(finest * len(written), MOST_ROUNDING) + 1e-9
