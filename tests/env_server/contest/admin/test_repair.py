"""Damage to the rows that grades follow from."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.helpers import env_server

DAMAGE = [
    "UPDATE changes SET new = replace(new, '70', '78') WHERE kind = 'adjustment'",
    "UPDATE changes SET subject = 2 WHERE kind = 'adjustment'",
    "DELETE FROM changes WHERE kind = 'adjustment'",
    "DELETE FROM events WHERE action = 'adjust'",
    "UPDATE events SET undoes = 1 WHERE action = 'adjust'",
    "UPDATE people SET entrant = 2 WHERE id = 's0'",
    "UPDATE seals SET rules = replace(rules, '8', '9')",
]


def damage(room, statement):
    room.play("s0")
    room("adjust", "s0", "--score", 70, "--reason", "appeal")
    room("backup", "copy")
    room.stop()
    with closing(sqlite3.connect(room.folder / "contest.sqlite")) as database, database:
        assert database.execute(statement).rowcount == 1


@pytest.mark.parametrize("statement", DAMAGE)
def test_no_grade_comes_from_a_damaged_row_and_a_restore_mends_it(room, statement):
    damage(room, statement)
    assert "contest repair" in room("grades", "grades.csv", fails=True)
    assert "not as it was written" in room("erase", "s2", "--yes", fails=True)
    env_server("contest", "restore", "copy", room.folder)
    assert room.scores()["s0"] == 70


@pytest.mark.parametrize("statement", DAMAGE[:4])
def test_without_a_backup_repair_shows_the_damage_asks_and_takes_the_change_out(room, statement):
    damage(room, statement)
    refused = room.attempt("repair")
    assert (refused.exit_code, "They now read" in refused.stdout) == (1, True)
    room("repair", "--yes")
    assert [row["adjusted"] for row in room.results().values()] == [False] * 3
    assert room.scores()["s0"] > 0
    assert "as they were written" in room("repair")
