"""A contest's run with no contest: fresh worlds, served to an agent that another process plays."""

import secrets
import threading
from typing import NamedTuple

import numpy as np

from env_server.evaluation.observers import ActionLog
from env_server.server.run import Run
from env_server.server.single_run import SingleRun
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.run_size import check_run_size
from env_server.simulation.scoring import baselines, replay_returns
from env_server.simulation.simulator import Simulator, Trace, new_rng_states, warm_up
from env_server.worlds.changes import Changes
from env_server.worlds.sources import Source
from mdp_core.formats.notes import tell


class OfflineScore(NamedTuple):
    """A run's score with its 95% margin, which is None for one lane."""

    score: float
    margin: float | None


class OfflineRun:
    """`source` is what a server needs in order to serve it. Without a seed, nobody can repeat its worlds."""

    def __init__(self, worlds: Source, lanes: int, episodes: int, changes: Changes, seed: int | None) -> None:
        check_run_size(worlds, lanes, episodes, changes)
        worlds_seed, labels_seed, luck_seed = np.random.SeedSequence(seed).generate_state(3, np.uint64).tolist()
        self.worlds = draw_worlds(worlds, lanes, worlds_seed, changes)
        self.masked = mask_worlds(self.worlds, labels_seed)
        self.rng_states = new_rng_states(lanes, luck_seed)
        self.episodes = episodes
        simulator = Simulator(self.masked, self.rng_states, episodes)
        self.log = ActionLog(simulator)
        self.ended = threading.Event()
        """Is set once the last step is in `log`."""
        self.source = SingleRun(Run(secrets.token_hex(12), simulator, [self.log, self._note_end]))
        self._simulator = simulator
        for text in dict.fromkeys(text for world in self.worlds for text in world.notes):
            tell(text)
        warm_up()

    def _note_end(self, _trace: Trace) -> None:
        if self._simulator.finished:
            self.ended.set()

    def score(self) -> OfflineScore:
        """By replaying its actions, as a contest does."""
        returns = replay_returns(Simulator(self.masked, self.rng_states, self.episodes), [self.log.actions])
        score, margin = baselines(self.masked).run_score(returns)
        return OfflineScore(score, None if np.isnan(margin) else margin)
