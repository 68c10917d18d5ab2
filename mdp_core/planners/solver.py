"""Values and policies with no step limit.

Each planner runs its algorithm and hands the result to a `Certifier`. What sweeps cannot settle goes on to
linear algebra. So a result meets its tolerance, or the call raises `PlanningError`.

`tolerance` is the largest error allowed in any state's value. Left out, it is at most a billionth of the largest
expected reward or, where rounding forbids that, a millionth of the largest value.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mdp_core.errors import UserError
from mdp_core.mdp import INDEX, Plannable, Problem, Rows
from mdp_core.planners import textbook
from mdp_core.planners.certificate import Certifier, Earlier, Solution, values_of
from mdp_core.planners.error_bound import Bounded, with_error_bound
from mdp_core.planners.fast import continuing, episodic
from mdp_core.planners.policy_chain import follow
from mdp_core.planners.start import Start, cold_start, warm_start
from mdp_core.support.arrays import Floats, Ints

MAX_SWEEPS = 20_000  # past this, linear algebra is the quicker way
CORRIDOR_SWEEPS = 1_000  # the same for an MDP that is much like a corridor
SMALL = 1_000  # outcomes; up to here, MAX_SWEEPS take less time than loading SciPy

_policy_iteration = with_error_bound(textbook.policy_iteration)
_value_iteration = with_error_bound(textbook.value_iteration)
_episodic = with_error_bound(episodic.iterate)
_continuing = with_error_bound(continuing.iterate)


def policy_iteration(mdp: Plannable, *, tolerance: float | None = None, start: Earlier | None = None) -> Solution:
    """Evaluate π, improve π, and repeat until it is stable."""
    return _plan(_policy_iteration, mdp, tolerance, start)


def value_iteration(mdp: Plannable, *, tolerance: float | None = None, start: Earlier | None = None) -> Solution:
    """Repeat V(s) ← max Q(s,a) until the values settle."""
    return _plan(_value_iteration, mdp, tolerance, start)


def solve(mdp: Plannable, *, tolerance: float | None = None, start: Earlier | None = None) -> Solution:
    """The optimal values and policy, by the quickest method: a few evaluation sweeps per improvement."""
    return _plan(_episodic, mdp, tolerance, start, if_endless=_continuing)


def evaluate_policy(
    mdp: Plannable,
    policy: ArrayLike,
    *,
    method: Literal["iterative", "direct"] = "iterative",
    tolerance: float | None = None,
    start: Earlier | None = None,
) -> Floats:
    """The values of a policy: an action for each state, or a states × actions table of chances.

    "iterative" repeats V(s) ← Q(s,π(s)), from the values `start` if given. "direct" solves the equations.
    """
    chain = follow(mdp.rows, policy)
    only_action = np.zeros(len(chain.begin), INDEX)
    if method == "iterative":
        earlier = None if start is None else values_of(start)
        # With one action in each state, policy iteration is policy evaluation.
        return policy_iteration(Problem(chain, mdp.discount), tolerance=tolerance, start=earlier).values
    if method == "direct":
        return _by_algebra(Certifier(chain, mdp.discount, tolerance), only_action).values
    raise UserError(f"The method is 'iterative' or 'direct', not {method!r}.")


def _plan(
    algorithm: Bounded,
    mdp: Plannable,
    tolerance: float | None,
    earlier: Earlier | None,
    if_endless: Bounded | None = None,
) -> Solution:
    rows = mdp.rows
    discount = float(mdp.discount)
    certifier = Certifier(rows, discount, tolerance)
    start = _start(rows, discount, earlier)
    if if_endless and start.endless:  # chosen outside the kernels, so that only the one that runs is compiled
        algorithm = if_endless
    first_sweeps = MAX_SWEEPS if len(rows.successor) <= SMALL else CORRIDOR_SWEEPS
    solution, ran_out = certifier.check_sweeps(algorithm, start, first_sweeps)
    if solution is None and ran_out and first_sweeps < MAX_SWEEPS and not _is_corridor(rows):
        solution, _ = certifier.check_sweeps(algorithm, start, MAX_SWEEPS)
    return solution or _by_algebra(certifier, guess=start.by_own_numbers(start.policy))


def _start(rows: Rows, discount: float, earlier: Earlier | None) -> Start:
    if earlier is None:
        return cold_start(rows, discount)
    if isinstance(earlier, Solution):
        return warm_start(rows, discount, earlier.values, earlier.policy)
    return warm_start(rows, discount, earlier, None)


def _is_corridor(rows: Rows) -> bool:
    from mdp_core.planners.linear.graph import Graph  # SciPy is slow to load, and most plans never need it

    return Graph(rows).is_narrow


def _by_algebra(certifier: Certifier, guess: Ints) -> Solution:
    from mdp_core.planners.linear.iteration import better_policies  # SciPy is slow to load

    for evaluation in better_policies(certifier.rows, certifier.discount, guess):
        if solution := certifier.check_evaluation(evaluation):
            return solution
    return certifier.require(evaluation)
