import json

import gymnasium
import pytest
from pytest import approx

from env_server import from_table, load_world
from env_server.worlds.stored import pack_world, unpack_world
from mdp_core.errors import UserError
from tests.support.helpers import write

ERRAND = {"home": {"fly": [(0.8, "depot", 1, True), (0.2, "home", 0, False)], "wait": [(1, "home", 0, False)]}}


@pytest.mark.parametrize("form", ["python", "bare", "sorted keys", "lists"])
def test_frozen_lake_has_its_published_value_in_every_form(form):
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    content = {
        "sorted keys": {"P": {str(s): table[s] for s in sorted(table, key=str)}, "start": 0, "discount": 0.99},
        "lists": [list(actions.values()) for actions in table.values()],
    }.get(form, table)
    world = from_table(table) if form == "python" else load_world(write("lake.json", json.dumps(content)))
    assert world.state_name(10) == "10"
    assert world.start @ world.solve().values == approx(0.542026, abs=1e-5)


def test_names_may_be_text_and_an_ending_needs_no_entry():
    world = from_table(ERRAND, discount=0.5, start="home", max_steps=7)
    assert (world.state_names, world.action_names, world.max_steps) == (["home", "depot"], ["fly", "wait"], 7)
    assert world.solve().values == approx([0.8 / 0.9, 0])


@pytest.mark.parametrize("start", [{(0, 1): 0.75, (0, 0): 0.25}, [0.25, 0.75]])
def test_the_start_may_be_a_distribution(start):
    table = {(0, column): [[(1, (0, 0), 1, False)]] for column in range(2)}
    assert from_table(table, start=start).start.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ("{}", "no outcomes"),
        ('{"0": [], "0": []}', "'0' twice"),
        ("[[[[1, 0, 0]]]]", r"P\[0\]\[0\] holds"),
        ("[[[1, 0, 0, true]]]", r"P\[0\]\[0\] holds"),
        ("[[[[0.5, 0, 0, true]]]]", "sum to 0.5"),
        ("[[[[1, 4, 0, false]]]]", "leads to 4"),
        ("[[[[1, {}, 0, false]]]]", "Name states by"),
        ("[[[[1, 0, NaN, true]]]]", "reward"),
        ('{"P": [[[[1, 0, 0, true]]]], "gamma": 0.9}', "gamma: no such setting"),
        ('{"P": [[[[1, 0, 0, true]]]], "start": 3}', "start in 3"),
        ('{"P": [[[[1, 0, 0, true]]]], "start": [0.5, 0.5]}', "2 chances for 1 states"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, message):
    with pytest.raises(UserError, match=f"w.json.*{message}"):
        load_world(write("w.json", text))


@pytest.mark.parametrize("name", ["aima-4x3", "garnet", "maze"])
def test_a_stored_world_is_whole(name):
    world = load_world(name)
    again = unpack_world(pack_world(world))
    assert (again.digest, again.max_steps, again.mdp.discount) == (world.digest, world.max_steps, world.mdp.discount)
    assert (again.state_name(1), again.action_name(1)) == (world.state_name(1), world.action_name(1))
    assert (again.map and again.map.cells.tolist()) == (world.map and world.map.cells.tolist())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({0: {"left": [(1, 1, 0, False)]}, 1: {"Left": [(1, 0, 1, True)]}}, "'Left' looks like another spelling"),
        ({0: {0: [(1, 0, True, 0)]}}, r"holds \(1, 0, True, 0\)"),
        ({"a": {"x": [(1, "a", float("nan"), True)]}}, r"P\['a'\]\['x'\] has the reward nan"),
    ],
)
def test_a_slip_that_would_give_another_world_is_named(table, message):
    with pytest.raises(UserError, match=message):
        from_table(table)


def test_states_that_were_tuples_survive_being_saved_as_json():
    table = {(0, 0): {0: [(1, (0, 1), 1, False)]}, (0, 1): {0: [(1, (1, 1), 2, True)]}}
    saved = load_world(write("cells.json", json.dumps({str(state): table[state] for state in table})))
    assert saved.state_names == ["(0, 0)", "(0, 1)", "(1, 1)"]
    assert saved.digest == from_table(table).digest


@pytest.mark.parametrize(
    ("chances", "is_rounding"),
    [("0.33 0.33 0.33", True), ("0.667 0.167 0.167", True), ("0.3 0.3 0.3", False), ("0.5 0.45", False)],
)
def test_json_and_tables_take_the_same_rounded_probabilities(chances, is_rounding):
    written = chances.split()
    outcomes = ", ".join(f'[{chance}, "end", {n}, true]' for n, chance in enumerate(written))
    rows = "".join(f"a,go,end,{chance},{n}\n" for n, chance in enumerate(written))
    header = "state,action,next_state,probability,reward\n"
    for path in (write("w.json", f'{{"a": [[{outcomes}]]}}'), write("w.csv", header + rows)):
        if is_rounding:
            shares = [float(chance) / sum(map(float, written)) for chance in written]
            assert load_world(path).mdp.probability == pytest.approx(shares)
        else:
            with pytest.raises(UserError, match="sum to"):
                load_world(path)


def test_the_start_may_be_rounded_too():
    P = [[[(1, 0, 0, True)]]] * 3
    assert from_table(P, start=[0.33] * 3).start == pytest.approx([1 / 3] * 3)
