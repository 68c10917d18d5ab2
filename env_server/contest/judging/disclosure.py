"""Who may see what their code did in the secret test. Someone who can hand in again could learn the test from that."""

import math

from env_server.contest import clock
from env_server.contest.results.gradebook import Result
from env_server.contest.state.rounds import Round
from env_server.contest.store.store import Store


class Disclosure:
    """A person may once their deadline has passed. In a round without one, they may for one program only."""

    def __init__(self, store: Store, round_: Round) -> None:
        self._store = store
        self._round = round_
        self._shown: list[tuple[str, str]] = []

    def allows(self, result: Result) -> bool:
        if result.deadline < math.inf:
            return result.deadline <= clock.now()
        key = result.standing.submitted and result.standing.submitted.key
        if not key:  # nothing was run
            return True
        purpose = f"the program of person {result.person.number} with full feedback in {self._round.name!r}"
        if self._store.outputs.digests(purpose) - {key.program}:
            return False
        self._shown.append((purpose, key.program))
        return True

    def record(self) -> None:
        """Call it once the pages are written."""
        self._store.outputs.add(self._shown)
