"""The Bellman equation on the hopeful model."""

import math
from typing import Any

import numpy as np

from mdp_core.support.arrays import Floats, Ints, Records
from mdp_core.support.jit import inline, kernel

TIE = 1e-10  # values closer than this share of the cap differ only by rounding

PLAN = np.dtype(
    [
        ("discount", "f8"),  # these three are the survey's
        ("cap", "f8"),
        ("bonus", "f8"),
        ("acted_in", "i8"),  # how many states have been acted in
        ("shortfall", "f8"),  # the sum of cap − V(s), to which only those states add
        ("work_left", "i8"),
        ("turn", "i8"),  # the state that was last backed up in turn
    ]
)
"""What one backup hands on to the next."""


@inline
def action_value(plan: Any, pair: Any, outcomes: Records, values: Floats, average: float) -> float:
    """The hopeful Q(s,a): the mean of r + γV(s′) over real and imagined tries, plus a bonus of standard errors."""
    first = _worth(plan, outcomes[pair["begin"]], values)  # sums are taken about it, so that little is lost to rounding
    shift = 0.0
    square = 0.0
    for i in range(pair["begin"] + 1, pair["end"]):
        difference = _worth(plan, outcomes[i], values) - first
        shift += outcomes[i]["probability"] * difference
        square += outcomes[i]["probability"] * difference * difference
    known = (1 - pair["to_cap"] - pair["to_average"]) * (first + shift)
    hoped = pair["to_cap"] * (plan["cap"] + min(pair["reward"], 0.0))
    going_on = pair["reward"] + plan["discount"] * average
    ordinary = pair["to_average"] * (going_on + pair["ending"] * (average - going_on))  # a last reward is not added
    variance = pair["chance_error"] * max(square - shift * shift, 0.0) + pair["reward_error"]
    return float(min(known + hoped + ordinary + plan["bonus"] * math.sqrt(variance), plan["cap"]))


@inline
def _worth(plan: Any, outcome: Any, values: Floats) -> float:
    """r + γV(s′)."""
    return float(outcome["reward"] + plan["discount"] * values[outcome["successor"]] * (not outcome["terminated"]))


@kernel
def back_up(plan: Any, pairs: Records, outcomes: Records, values: Floats, policy: Ints, s: int) -> float:
    """V(s) ← max Q(s,a). Of equal actions, the first from π(s) on wins. Returns how far V(s) moved."""
    action_count = pairs.shape[1]
    plan["work_left"] -= action_count
    for untried in range(action_count):
        if pairs[s, untried]["end"] == 0:  # the state stays at the cap
            policy[s] = untried
            return 0.0
    average = plan["cap"] - plan["shortfall"] / max(plan["acted_in"], 1)
    best = -np.inf
    a: Any = np.int64(policy[s])
    for _ in range(action_count):
        value = action_value(plan, pairs[s, a], outcomes, values, average)
        if value > best + TIE * plan["cap"]:
            best = value
            policy[s] = a
        a = a + 1 if a + 1 < action_count else 0
    change = best - values[s]
    values[s] = best
    plan["shortfall"] -= change
    return float(abs(change))
