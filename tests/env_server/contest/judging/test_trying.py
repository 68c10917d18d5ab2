"""`check` runs nobody's code outside the sandbox unless it is told to."""

from pathlib import Path

import pytest

from env_server.contest.judging import trying
from env_server.sandbox import NoSandboxError
from tests.support.helpers import write


@pytest.mark.parametrize(
    "agent", ["cmd:python mine.py", "cmd:python mine.py:Mine", "json:Mine", "mine.py:Mine", "mine:Mine", "mine.py"]
)
def test_code_that_cannot_be_confined_is_not_run(course, monkeypatch, agent):
    def refuse(*_):
        raise NoSandboxError("No sandbox works here.")

    monkeypatch.setattr(trying, "confined_sandbox", refuse)
    write("mine.py", f"open({str(Path('ran').resolve())!r}, 'w').close()")
    assert "--no-sandbox runs it" in course("check", "--agent", agent, fails=True)
    assert not Path("ran").exists()


@pytest.mark.parametrize("agent", ["random", "adp:xi=0.9"])
def test_a_built_in_agent_needs_no_sandbox(agent):
    assert trying.is_built_in(agent)
