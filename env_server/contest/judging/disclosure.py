"""Who may see what their code did in the secret test. Someone who can hand in again could learn the test from that."""

import math

from env_server.contest import clock
from env_server.contest.results.gradebook import Result
from env_server.contest.state.rounds import Round
from env_server.contest.store.people import StoredPerson
from env_server.contest.store.store import Store


def shown_programs(store: Store, round_name: str, person: StoredPerson) -> set[str]:
    """The digests of the person's programs that have had a full page."""
    return store.outputs.digests(_purpose(round_name, person))


def _purpose(round_name: str, person: StoredPerson) -> str:
    return f"the programs of person {person.number} with full feedback in {round_name!r}"


class Disclosure:
    """A person may once their deadline has passed. In a round without one, they may for one program only."""

    def __init__(self, store: Store, round_: Round) -> None:
        self._store = store
        self._round = round_
        self._shown: list[tuple[str, str]] = []

    def allows(self, result: Result) -> bool:
        if clock.now() < result.deadline < math.inf:
            return False
        key = result.standing.submitted and result.standing.submitted.key
        if not key:  # nothing was run
            return True
        others = shown_programs(self._store, self._round.name, result.person) - {key.program}
        if others and result.deadline == math.inf:
            return False
        self._shown.append((_purpose(self._round.name, result.person), key.program))
        return True

    def record(self) -> None:
        """Call it once the pages are written."""
        self._store.outputs.add(self._shown)
