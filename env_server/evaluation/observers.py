"""Step observers that keep what an agent did, and what it earned and lost by it."""

from collections.abc import Callable

import numpy as np

from env_server.server.run import StepObserver
from env_server.simulation.scoring import Regret, add_returns
from env_server.simulation.simulator import LANE, Simulator, Trace
from mdp_core.protocol.steps import FLOAT, INT, NO_ACTION, OUTCOME_CODE, History, ended_lanes
from mdp_core.support.arrays import Ints


class ActionLog:
    """Keeps every action, so that the run can be replayed."""

    def __init__(self, simulator: Simulator) -> None:
        self._lanes = len(simulator.lanes)
        self._data = bytearray()

    def __call__(self, trace: Trace) -> None:
        self.add(trace.seen.actions)

    def add(self, actions: Ints) -> None:
        self._data += actions.tobytes()

    @property
    def actions(self) -> Ints:
        """Shaped steps × lanes."""
        return np.frombuffer(self._data.copy(), INT).reshape(-1, self._lanes)


class ReturnTotals:
    """`totals` holds the return so far, by lane and episode. The discount is the world's, unless one is given."""

    def __init__(self, simulator: Simulator, discount: float | None = None) -> None:
        self._discount = simulator.masked.mdp.discount if discount is None else discount
        self.totals = np.zeros((len(simulator.lanes), simulator.episodes))
        _compile(self)

    def __call__(self, trace: Trace) -> None:
        add_returns(self.totals, trace.before, trace.seen.rewards, self._discount)


class RegretTotals:
    """`totals` holds the regret so far, by lane and episode."""

    def __init__(self, simulator: Simulator) -> None:
        self._regret = Regret(simulator.masked)
        self.totals = np.zeros((len(simulator.lanes), simulator.episodes))
        _compile(self)

    def __call__(self, trace: Trace) -> None:
        regrets = self._regret.of(trace.before, trace.seen.actions)
        add_returns(self.totals, trace.before, regrets, 1.0)  # they are discounted already


class StepCounts:
    """`totals` holds the steps so far, by lane."""

    def __init__(self, simulator: Simulator) -> None:
        self.totals = np.zeros(len(simulator.lanes), int)

    def __call__(self, trace: Trace) -> None:
        self.totals += (trace.seen.actions != NO_ACTION).sum(axis=0)


class EpisodeProgress:
    """Calls `progress` with the episodes played and their total. It counts on across runs."""

    def __init__(self, total: int, progress: Callable[[int, int], None]) -> None:
        self._total = total
        self._progress = progress
        self._played = 0

    def __call__(self, trace: Trace) -> None:
        if ended := len(ended_lanes(trace.seen.outcomes.ravel())):
            self._played += ended
            self._progress(self._played, self._total)


def _compile(observe: StepObserver) -> None:
    """Shows it no steps, which compiles its kernels now. At the first step, that would use up the agent's time."""
    no_ints = np.empty((0, 0), INT)
    seen = History(no_ints, no_ints, no_ints, np.empty((0, 0), FLOAT), np.empty((0, 0), OUTCOME_CODE))
    observe(Trace(np.empty((0, 0), LANE), seen))
