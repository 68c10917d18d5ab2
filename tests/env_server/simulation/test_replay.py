import numpy as np

from env_server.simulation import scoring
from env_server.simulation.lane_worlds import draw_worlds
from env_server.simulation.masking import mask_worlds
from env_server.simulation.simulator import Simulator, new_rng_states


def test_a_long_run_is_replayed_in_pieces_to_the_same_returns(monkeypatch):
    masked = mask_worlds(draw_worlds("stock", 3, seed=0), 0)
    actions = np.random.default_rng(0).integers(4, size=(100, 3), dtype=np.int32)
    whole = scoring.replay_returns(Simulator(masked, new_rng_states(3, 0), 5), [actions])
    monkeypatch.setattr(scoring, "REPLAYED_AT_ONCE", 30)
    traces = []
    in_pieces = scoring.replay_returns(Simulator(masked, new_rng_states(3, 0), 5), [actions], traces.append)
    assert max(trace.before.size for trace in traces) <= 30
    assert (in_pieces == whole).all()
