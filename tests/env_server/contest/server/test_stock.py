"""Worlds that the server draws ahead."""

import sys

import pytest

from env_server.contest.runs.sources import WorldSource
from env_server.contest.server import stock
from tests.env_server.contest.runs.test_sources import FAMILY
from tests.support.helpers import env_server, write


@pytest.fixture
def draws(monkeypatch):
    """The labels_id of each run's worlds that have been drawn."""
    drawn = []
    draw = WorldSource.draw

    def noting(source, *arguments, **options):
        worlds = draw(source, *arguments, **options)
        drawn.append(worlds.masked.labels_id)
        return worlds

    monkeypatch.setattr(WorldSource, "draw", noting)
    monkeypatch.setattr("env_server.worlds.fresh_draw.HASH_SEEDS", ())
    monkeypatch.setattr("sys.path", list(sys.path))
    return drawn


def fill(room):
    room.reset("s0", round="practice", task_only=True)  # the server reads any edit
    room.loop.run_until_complete(room.runs.stock.fill())


@pytest.mark.parametrize("world", ["mix", "maze.csv", "own.py:lock"])
def test_each_entrant_gets_a_spare_of_their_own_and_none_is_drawn_in_vain(room, draws, world):
    env_server("export", "maze:seed=1", room.folder / "maze.csv")
    write(room.folder / "own.py", FAMILY)
    room.edit_round("final", world=world, max_steps=30)
    fill(room)
    spares = draws[1:]
    assert "Nobody has begun" in room("restart", fails=True)
    given = [room.reset(who, round="final").labels_id for who in room.tickets]
    assert sorted(given) == sorted(set(spares))
    draws.clear()
    fill(room)
    assert len(draws) == 1  # for the practice round's task


def test_a_run_on_a_spare_is_replayed_as_it_was_played(room):
    fill(room)
    room.play("s0", steps=10)
    before = room.reset("s0", round="final")
    assert room.serve().reset("s0", round="final") == before


def test_an_edit_before_the_seal_is_obeyed(room, draws):
    write(room.folder / "own.py", FAMILY.replace("PRIZE = 7", "from prizes import PRIZE"))
    write(room.folder / "prizes.py", "PRIZE = 7")
    room.edit_round("final", world="own.py:lock")
    fill(room)
    write(room.folder / "prizes.py", "PRIZE = 8")
    assert room.worlds(room.reset("s0", round="final")).masked.mdp.reward.max() == 8
    room("restart", "--yes")
    fill(room)
    room.edit_round("final", lanes=5)
    assert len(room.reset("s1", round="final").current_states) == 5


def test_a_new_server_repeats_no_spare(room, draws):
    fill(room)
    spares = set(draws)
    assert room.serve().reset("s0", round="final").labels_id not in spares


def test_the_stock_keeps_to_its_memory(room, draws, monkeypatch):
    monkeypatch.setattr(stock, "MOST_BYTES", 1)
    fill(room)
    assert room.runs.stock.take("final")
    assert not room.runs.stock.take("final")


def test_a_round_with_a_fault_gets_no_spare_and_stops_nothing(room):
    room.edit_round("final", world="missing.csv")
    fill(room)
    assert not room.runs.stock.take("final")
    assert room.reset("s0").run_id
