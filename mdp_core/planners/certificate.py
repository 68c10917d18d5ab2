"""The one check that every planner's result must pass. It trusts nothing about how the result was found.

`error_bound.py` bounds the error of what sweeps found. A policy that was evaluated by algebra has its error
bounded here, in the same way but with its own horizon. `docs/planners.md` gives the argument.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mdp_core.errors import PlanningError, UserError
from mdp_core.mdp import Rows
from mdp_core.planners import residuals
from mdp_core.planners.error_bound import Bounded, step_cost
from mdp_core.planners.policy_chain import chain_of
from mdp_core.planners.reachability import all_can_end, idle_actions
from mdp_core.planners.residuals import Evaluation
from mdp_core.planners.start import Start
from mdp_core.support.arrays import Floats, Ints


class Solution(NamedTuple):
    """A planner's result."""

    values: Floats
    policy: Ints
    """An action for each state; 0 in terminal states."""
    error: float = np.inf
    """Both `values` and the policy's own values lie within this of the optimal ones."""


Earlier = Solution | ArrayLike
"""What a planner can start from: an earlier solution, or its values alone."""


def values_of(earlier: Earlier) -> ArrayLike:
    return earlier.values if isinstance(earlier, Solution) else earlier


class Certifier:
    """Turns values and a policy into a `Solution`, if it can show that they meet the tolerance."""

    def __init__(self, rows: Rows, discount: float, tolerance: float | None) -> None:
        self.rows = rows
        self.discount = discount
        self._is_default = tolerance is None
        if tolerance is None:
            # Only each state's best reward counts, so that a huge penalty on a bad action does not loosen it.
            self.tolerance = 1e-9 * float(np.abs(_row_maxima(rows.expected_reward)).max())
        elif tolerance > 0:
            self.tolerance = float(tolerance)
        else:
            raise UserError(f"The tolerance must be above 0, not {tolerance}.")

    def check_sweeps(self, algorithm: Bounded, start: Start, max_sweeps: int) -> tuple[Solution | None, bool]:
        """Runs `algorithm` on `start`, in place. Returns the solution, if any, and whether the sweeps ran out."""
        cost = np.inf
        prize = np.inf
        if self.discount == 1:  # tested outside the kernel, so that other discounts need not compile these loops
            cost, prize = step_cost(self.rows)
            # With free steps no sweep can bound the horizon, and a state that cannot end never settles.
            if not (cost > 0 and all_can_end(self.rows)):
                return None, False
        error, only_rounding, ran_out = algorithm(
            *start.rows,
            self.discount,
            start.values,
            start.policy,
            start.order,
            start.endless,
            self.tolerance,
            max_sweeps,
            cost,
            prize,
        )
        if error <= self.tolerance or (only_rounding and error <= self._last_resort(start.values)):
            return Solution(start.by_own_numbers(start.values), start.by_own_numbers(start.policy), error), ran_out
        return None, ran_out

    def check_evaluation(self, evaluation: Evaluation) -> Solution | None:
        """The solution, or None if this policy may be too far from the best."""
        error = self._error(evaluation)
        return Solution(evaluation.values, evaluation.policy, error) if error <= self.tolerance else None

    def require(self, evaluation: Evaluation) -> Solution:
        """The solution, from an evaluation that cannot be improved. Raises if it is not good enough."""
        error = self._error(evaluation)
        allowed = self._last_resort(evaluation.values)
        if not error <= allowed:
            raise PlanningError(
                f"Rounding leaves an error of up to {error:.2g}, above the tolerance of {allowed:.2g}. "
                "Use a larger tolerance or a lower discount."
            )
        return Solution(evaluation.values, evaluation.policy, error)

    def _last_resort(self, values: Floats) -> float:
        """The error allowed where rounding forbids the tolerance."""
        if self._is_default:
            return max(self.tolerance, 1e-6 * float(np.abs(values).max()))
        return self.tolerance

    def _error(self, evaluation: Evaluation) -> float:
        found = residuals.advantages(self.rows, self.discount, evaluation.values, evaluation.correction)
        own = np.arange(len(evaluation.policy)), evaluation.policy
        gain = np.maximum(found.advantage + found.rounding, 0)
        loss = np.maximum(found.rounding[own] - found.advantage[own], 0)
        error = (gain.max() + loss.max()) / (1 - self.discount) if self.discount < 1 else np.inf
        if not error <= self.tolerance and residuals.clear_gains(self.rows, evaluation, found).max() <= 0:
            # No action is better, so the policy's own horizon counts. But an action that ends with probability
            # p is taken 1/p times at most, on average, however long the episode is.
            horizon = self._own_horizon(evaluation)
            if horizon < np.inf:
                ends = found.end_probability > 0
                ends[own] &= found.end_probability[own] * horizon > 1  # otherwise the horizon is the lower limit
                uses = np.divide(1, found.end_probability, out=np.zeros(ends.shape), where=ends)
                total_gain = (gain * uses).max() + horizon * gain.max(where=~ends, initial=0)
                total_loss = (loss * uses[own]).max() + horizon * loss.max(where=~ends[own], initial=0)
                below_idling = -evaluation.values[idle_actions(self.rows).any(axis=1)].min(initial=0)
                error = min(error, total_gain + total_loss + below_idling)
        return float(error + np.abs(evaluation.correction).max())

    def _own_horizon(self, evaluation: Evaluation) -> float:
        """The most steps that the policy expects. ∞ unless `evaluation.steps` proves that it ends or idles for free."""
        chain = chain_of(self.rows, evaluation.policy)
        idle = idle_actions(chain)[:, 0]
        steps = evaluation.steps
        unpaid = chain._replace(expected_reward=np.zeros(chain.begin.shape))
        rise, rounding, _ = residuals.advantages(unpaid, self.discount, steps, np.zeros(len(steps)))
        least_fall = -(rise + rounding)[~idle].max(initial=-1.0)
        idling_is_worth_0 = not (evaluation.values[idle].any() or evaluation.correction[idle].any())
        if least_fall > 0 and steps.min() >= 0 and idling_is_worth_0:
            return float(max(steps.max(), 1.0) / least_fall)
        return np.inf


def _row_maxima(table: Floats) -> Floats:
    """`table.max(axis=1)`, which NumPy computes several times faster column by column when rows are short."""
    return np.ascontiguousarray(table.T).max(axis=0)
