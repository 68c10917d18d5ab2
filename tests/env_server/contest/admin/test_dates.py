"""A crash between the log and the settings."""

import pytest

from env_server.contest.admin import dates
from env_server.contest.store.log_tables import LogTables


def crash(*_):
    raise SystemExit(9)


@pytest.mark.parametrize("command", [("open", "--minutes", 500), ("undo",)])
@pytest.mark.parametrize(("place", "is_done"), [((LogTables, "append"), False), ((dates, "write_dates"), True)])
def test_the_times_change_together_with_the_log_or_not_at_all(room, monkeypatch, command, place, is_done):
    deadline = room.results()["s0"]["deadline"]
    entries = len(room("log", "--json")["entries"])
    with monkeypatch.context() as patch:
        patch.setattr(*place, crash)
        assert room.attempt(*command).exit_code == 9
    assert (room.results()["s0"]["deadline"] != deadline) == is_done
    assert len(room("log", "--json")["entries"]) == entries + is_done


def test_times_that_were_edited_after_the_crash_stay(room, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(dates, "write_dates", crash)
        room.attempt("open", "--minutes", 500)
    room.edit_round("final", closes=room.rounds()["final"]["closes"].replace(year=2999))
    assert room.results()["s0"]["deadline"].startswith("2999")
