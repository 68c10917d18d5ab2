"""Secret worlds that are drawn before anyone asks for them. They live only in memory, so no backup can repeat one."""

from contextlib import suppress
from typing import NamedTuple

from env_server.contest.folder.contest import Contest
from env_server.contest.runs.sources import source_of
from env_server.contest.state.rounds import Round
from env_server.contest.state.state import State
from mdp_core.errors import UserError


class Spare(NamedTuple):
    """The packed `SecretWorlds` of one run. It serves only a round whose source still has that digest."""

    source_digest: str
    archive: bytes


class Demand(NamedTuple):
    """How many more runs a round is likely to open."""

    source_digest: str
    runs: int


def demands(contest: Contest) -> dict[str, Demand]:
    """For each live scored round that has not closed, the one that opens first being first."""
    state = State(contest)
    coming = [round_ for round_ in state.scored_rounds if _is_coming(round_, state.now)]
    opened = contest.store.runs.with_worlds() if coming else []
    found = {}
    for round_ in sorted(coming, key=lambda round_: round_.opens):
        begun = {run.entrant for run in opened if run.round_name == round_.name and not round_.is_set_aside(run.number)}
        with suppress(UserError):  # whoever opens a run brings the fault to the log
            digest = source_of(contest, round_).digest
            found[round_.name] = Demand(digest, len(state.enrolled.members(round_.name).keys() - begun))
    return found


def draw_spare(contest: Contest, round_name: str) -> Spare | None:
    """None if the round has a fault, or is gone."""
    with suppress(UserError):
        round_ = State(contest).round(round_name)
        source = source_of(contest, round_)
        return Spare(source.digest, source.draw(round_.rules.lanes).pack())
    return None


def _is_coming(round_: Round, now: float) -> bool:
    return round_.in_settings and not round_.judged and not round_.is_revealed and round_.phase(now, None) != "closed"
