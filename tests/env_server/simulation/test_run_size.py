import pytest

from env_server.simulation.run_size import check_run_size
from env_server.worlds.catalog import open_source
from env_server.worlds.changes import Changes
from mdp_core.errors import UserError


@pytest.mark.parametrize(
    ("world", "max_steps", "episodes"),
    [
        pytest.param("garnet:states=100,actions=10,branching=10", 1, 1, id="outcomes"),
        pytest.param("garnet:states=5", 50, 1_000, id="episodes"),
        pytest.param("garnet:states=100", 500, 1, id="states"),
    ],
)
def test_one_lane_more_than_the_limit_allows_is_refused(world, max_steps, episodes):
    source = open_source(world)
    check_run_size(source, 1_000, episodes, Changes(max_steps=max_steps))
    with pytest.raises(UserError, match="Each of its 1,001 lanes"):
        check_run_size(source, 1_001, episodes, Changes(max_steps=max_steps))
